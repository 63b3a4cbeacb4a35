#include "bot/config/address_map.h"
#include "bot/config/site_address.h"
#include "tests/unit/expect.h"

static char *
look_up(const char *contents, const char *user, GError **error)
{
    g_autoptr(QbotAddressMap) map = qbot_address_map_parse(contents, "map");
    char *address = NULL;

    qbot_address_map_find(map, user, &address, error);
    return address;
}

static void
test_maps_as_people_save_them(void)
{
    static const char *const maps[] = {
        "ana o'neil=x@example.edu",
        "# staff\r\n\r\n  ana\to'neil=x@example.edu  # moved\r\n",
        "ben b@example.edu\rana o'neil=x@example.edu\r",
        "ana: o'neil=x@example.edu\n",
        "ana=o'neil=x@example.edu\n",
        "; old\nANA = 'o'neil=x@example.edu'\n",
        "ana Ana O'Neil <o'neil=x@example.edu>\n",
        "ana\u00a0o'neil=x@example.edu\u00a0\n",
        "Users of the cluster\n\nuser,email\n\"ana\",\"o'neil=x@example.edu\",,\n,,\n",
        "email,user\no'neil=x@example.edu,ana\n",
        ";Name;User name;E-mail\n0;\"O'Neil; Ana\";ana;o'neil=x@example.edu\n",
        "| user | email |\n|---|---|\n| ana | o'neil=x@example.edu |\n",
        "ana o'neil=x@example.edu\nana O'Neil=x@example.edu\nben broken@\n",
    };
    GError *error = NULL;

    for (gsize i = 0; i < G_N_ELEMENTS(maps); i++) {
        g_test_message("map %zu", i);
        assert_text(look_up(maps[i], "ana", &error), "o'neil=x@example.edu");
        g_assert_no_error(error);
    }
    assert_text(look_up("a@example.edu ana", "ana", NULL), "a@example.edu");
    assert_text(look_up("ana@ad.example.edu a@example.edu", "ana@ad.example.edu", NULL), "a@example.edu");
    g_assert_null(look_up("#ana a@example.edu\nana,\nana,none\nanabel b@example.edu", "ana", &error));
    g_assert_no_error(error);
}

static void
test_a_persons_name_is_never_taken_for_a_user(void)
{
    static const char *const clear[] = {
        "name\tuser\temail\nSmith, Ben\tbsmith\tb@example.edu\n",
        "Name\tLogin\tE-mail\r\n\"Smith, Ben\"\tbsmith\tb@example.edu\t\t\r\n",
        "name;user;email\nSmith, Ben;bsmith;b@example.edu\n",
        "name,user,email\n\"Smith, \"\"Ben\"\"\",bsmith,b@example.edu\n",
        "name, user, email\n\u201cSmith, Ben\u201d, bsmith\u200b, b@example.edu\n",
        "name,user,email\n\"Smith\nben x@example.edu\",bsmith,b@example.edu\n",
        "name,user,email\n\"Ann,ann,a@example.edu\n\"Smith, Ben\",bsmith,b@example.edu\n",
        "| Name | **User** | Email |\n|--|--|--|\n| Smith, Ben | `bsmith` | b@example.edu |\n",
        "Name         User     Email\nSmith, Ben   bsmith   b@example.edu\n",
        "# name\tuser\temail\nSmith; Ben | PhD\tbsmith\tmailto:b@example.edu\n",
        "User,Login,PI email,Email (work)\nBen,bsmith,pi@example.edu,b@example.edu\n",
        "user,email,note\nbsmith,b@example.edu,for ben, ask x@example.edu\n",
        "User,PI email,User email\nbsmith,pi@example.edu,b@example.edu\nben,pi@example.edu,\n",
        "User,Work email,PI email\nbsmith,b@example.edu,\nben,,pi@example.edu\n",
        "user\t\temail\nbsmith\tb@example.edu\n",
        "user,email\nann,a@example.edu\n\nname\tuser\temail\nBen\tbsmith\tb@example.edu\n",
    };
    static const char *const doubtful[] = {
        "name,user,email\nSmith, Ben,bsmith,b@example.edu\n",
        "name,user,email,phone\nsmith,ben,bsmith,b@example.edu\n",
        "email,name,user,phone\nb@example.edu,Smith, Ben,bsmith\n",
        "name user email\nSmith Ben bsmith b@example.edu\n",
        "user,account,email\nBen Smith,bsmith,b@example.edu\n",
        "first name,account,email\nben,bsmith,b@example.edu\n",
        "#\nben smith\tbsmith\tb@example.edu\n",
        "#\nBen,Smith,bsmith,b@example.edu\n",
        "#\nBen Smith bsmith b@example.edu\n",
    };
    GError *error = NULL;

    for (gsize i = 0; i < G_N_ELEMENTS(clear); i++) {
        g_test_message("clear %zu", i);
        assert_text(look_up(clear[i], "bsmith", NULL), "b@example.edu");
        g_assert_null(look_up(clear[i], "ben", NULL));
    }
    for (gsize i = 0; i < G_N_ELEMENTS(doubtful); i++) {
        g_autofree char *with_ben = g_strconcat("ben ben@example.edu\n", doubtful[i], NULL);

        g_test_message("doubtful %zu", i);
        g_assert_null(look_up(doubtful[i], "ben", NULL));
        g_assert_null(look_up(doubtful[i], "bsmith", &error));
        assert_complaint(&error, QBOT_ERROR_FAILED, "map:2: *");
        if (i < 5)
            assert_text(look_up(with_ben, "ben", NULL), "ben@example.edu");
    }
}

static void
test_a_doubtful_line_is_named(void)
{
    static const char *const cases[][2] = {
        {"ana a@example.edu\n\nana b@example.edu", "map:3: ana already has another address, on line 1"},
        {"ana: a@example.edu, b@example.edu", "map:1: ana already has another address*"},
        {"user,work email,pi email\nana,,pi@example.edu", "map:2: the address may be someone else's*"},
        {"\nana ana.example.edu", "map:2: *"},
        {"ana a@b@example.edu", "map:1: *"},
        {"a@example.edu ana Silva", "map:1: the user's name must come first*"},
    };
    GError *error = NULL;

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_assert_null(look_up(cases[i][0], "ana", &error));
        assert_complaint(&error, QBOT_ERROR_FAILED, cases[i][1]);
    }
}

static void
test_site_address(void)
{
    QbotConfig config = {.users.mail_domain = "example.edu"};
    GError *error = NULL;

    assert_text(qbot_site_address(&config, "ana", QBOT_ADDRESS_SECONDS, NULL), "ana@example.edu");
    g_assert_null(qbot_site_address(&config, "3999999999", QBOT_ADDRESS_SECONDS, &error));
    assert_complaint(&error, QBOT_ERROR_NOT_FOUND, "*no mail address*");
    g_assert_null(qbot_site_address(&config, "DOMAIN\\ana", QBOT_ADDRESS_SECONDS, &error));
    assert_complaint(&error, QBOT_ERROR_NOT_FOUND, "*no mail address*");

    config.users.address_command = "printf '%s@example.org\\r\\nsecond@example.org'";
    assert_text(qbot_site_address(&config, "ana", QBOT_ADDRESS_SECONDS, NULL), "ana@example.org");
    config.users.address_command = "true";
    assert_text(qbot_site_address(&config, "ana", QBOT_ADDRESS_SECONDS, NULL), "ana@example.edu");

    /* A source that fails is no reason to mail the next one's guess. */
    config.users.address_command = "false";
    g_assert_null(qbot_site_address(&config, "ana", QBOT_ADDRESS_SECONDS, &error));
    assert_complaint(&error, QBOT_ERROR_FAILED, "*address_command*status 1");
    config.users.address_map = "/nonexistent";
    g_assert_null(qbot_site_address(&config, "ana", QBOT_ADDRESS_SECONDS, &error));
    assert_complaint(&error, QBOT_ERROR_FAILED, "*address_map*/nonexistent*");
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/address/maps-as-people-save-them", test_maps_as_people_save_them);
    g_test_add_func("/address/a-persons-name-is-never-taken-for-a-user",
                    test_a_persons_name_is_never_taken_for_a_user);
    g_test_add_func("/address/a-doubtful-line-is-named", test_a_doubtful_line_is_named);
    g_test_add_func("/address/site-address", test_site_address);
    return g_test_run();
}
