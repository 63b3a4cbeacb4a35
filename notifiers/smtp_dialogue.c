#include "notifiers/smtp_dialogue.h"

#include "notifiers/common.h"

#include <string.h>

#define QUOTA_REST QBOT_HOUR

void
qbot_smtp_note_command(QbotSmtpDialogue *dialogue, const char *bytes, gsize length)
{
    static const struct {
        const char *start;
        QbotSmtpStep step;
    } commands[] = {
        {"EHLO ", QBOT_SMTP_GREETING},  {"AUTH ", QBOT_SMTP_LOGIN}, {"MAIL ", QBOT_SMTP_SENDER},
        {"RCPT ", QBOT_SMTP_RECIPIENT}, {"DATA\r", QBOT_SMTP_DATA}, {"RSET\r", QBOT_SMTP_STEPS},
        {"QUIT\r", QBOT_SMTP_STEPS},
    };

    for (gsize i = 0; i < G_N_ELEMENTS(commands); i++)
        if (length >= strlen(commands[i].start) &&
            memcmp(bytes, commands[i].start, strlen(commands[i].start)) == 0)
            dialogue->step = commands[i].step;
}

static gboolean
has_code(const char *line)
{
    return strspn(line, G_CSET_DIGITS) == 3;
}

/* Returns what follows the code and the enhanced status. */
static const char *
read_codes(const char *line, QbotSmtpReply *reply)
{
    const char *rest = line + 3 + (line[3] != '\0');
    gsize length = strspn(rest, G_CSET_DIGITS ".");

    reply->code = (int)g_ascii_strtoll(line, NULL, 10);
    if (length < strlen("5.0.0") || length >= sizeof reply->status || rest[0] != line[0] || rest[1] != '.')
        return rest;
    g_strlcpy(reply->status, rest, length + 1);
    return rest + length + strspn(rest + length, " ");
}

static void
add_line(QbotSmtpDialogue *dialogue, QbotSmtpStep step, const char *line)
{
    QbotSmtpReply *reply = &dialogue->replies[step];
    const char *text = read_codes(line, reply);

    if (step == QBOT_SMTP_LOGIN)
        return;
    if (reply->text[0] != '\0')
        g_strlcat(reply->text, " ", sizeof reply->text);
    g_strlcat(reply->text, text, sizeof reply->text);
    g_strchomp(reply->text);
}

static void
end_line(QbotSmtpDialogue *dialogue)
{
    const char *line = dialogue->line;

    dialogue->line[dialogue->line_length] = '\0';
    dialogue->line_length = 0;
    if (dialogue->step == QBOT_SMTP_STEPS || !has_code(line))
        return;
    if (!dialogue->continues)
        dialogue->replies[dialogue->step] = (QbotSmtpReply){0};
    add_line(dialogue, dialogue->step, line);
    dialogue->continues = line[3] == '-';
}

void
qbot_smtp_note_input(QbotSmtpDialogue *dialogue, const char *bytes, gsize length)
{
    for (gsize i = 0; i < length; i++) {
        if (bytes[i] == '\n')
            end_line(dialogue);
        else if (bytes[i] != '\r' && dialogue->line_length + 1 < sizeof dialogue->line)
            dialogue->line[dialogue->line_length++] = bytes[i];
    }
}

static char *
quote(const QbotSmtpReply *reply)
{
    return g_strchomp(g_strdup_printf("%d %s%s%s", reply->code, reply->status,
                                      reply->status[0] != '\0' ? " " : "", reply->text));
}

QbotOutcome
qbot_smtp_delivered(const QbotSmtpDialogue *dialogue)
{
    g_autofree char *said = quote(&dialogue->replies[QBOT_SMTP_DATA]);

    return qbot_outcome(QBOT_SEND_DELIVERED, "%s", said);
}

/* Relays give the same codes for one reader's fault and for the site's, so their words count too. A phrase
 * has a space or a colon in it, which the reader's address, often quoted, cannot have. */
static const char over_quota[] = "^5.. 5\\.4\\.5|:SubmissionQuotaExceeded|daily [a-z ]*(limit|quota)";
static const char one_reader_must_wait[] = "^450|^4.. 4\\.([12]\\.|7\\.1 )";
static const char site_may_not_address[] =
    "^530|^5.. 5\\.(7\\.|1\\.[78] )|sender (address|verify)|helo command|"
    "relay(ing)? (access )?(denied|not)|unable to relay";
static const char site_may_not_send[] = "^530|^5.. 5\\.(7\\.(30|57|60)|2\\.252) ";

static gboolean
matches(const char *said, const char *pattern)
{
    return g_regex_match_simple(pattern, said, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static QbotSendResult
sort_refusal(QbotSmtpStep step, const char *said)
{
    if (said[0] == '4')
        return step >= QBOT_SMTP_RECIPIENT && matches(said, one_reader_must_wait) ? QBOT_SEND_RETRY_ONE
                                                                                  : QBOT_SEND_RETRY;
    if (matches(said, over_quota))
        return QBOT_SEND_RETRY;
    if (step == QBOT_SMTP_RECIPIENT && !matches(said, site_may_not_address))
        return QBOT_SEND_REFUSED;
    if (step == QBOT_SMTP_DATA && !matches(said, site_may_not_send))
        return QBOT_SEND_BAD_MESSAGE;
    return QBOT_SEND_OPERATOR;
}

static QbotOutcome
judge(QbotSmtpStep step, const QbotSmtpReply *reply)
{
    static const char *const advice[QBOT_SMTP_STEPS] = {
        [QBOT_SMTP_GREETING] = "the relay turns this host away: check [email] url, or ask its owner",
        [QBOT_SMTP_LOGIN] = "the relay refuses the login: check [email] username, and the password or token",
        [QBOT_SMTP_SENDER] = "check [email] from, and whether the relay wants a login or TLS",
        [QBOT_SMTP_RECIPIENT] = "ask the relay's owner to let this host or login send from [email] from",
        [QBOT_SMTP_DATA] = "ask the relay's owner to let this login send from [email] from",
    };
    g_autofree char *said = quote(reply);
    QbotSendResult result = sort_refusal(step, said);

    if (result == QBOT_SEND_OPERATOR)
        return qbot_outcome(result, "%s: %s", said, advice[step]);

    QbotOutcome outcome = qbot_outcome(result, "%s", said);

    if (result == QBOT_SEND_RETRY && reply->code >= 500)
        outcome.retry_after = QUOTA_REST;
    return outcome;
}

void
qbot_smtp_judge_refusal(const QbotSmtpDialogue *dialogue, QbotOutcome *outcome)
{
    /* Later steps only echo the first refusal: a 535 to the login is followed by a 530 to the sender. */
    for (QbotSmtpStep step = 0; step < QBOT_SMTP_STEPS; step++) {
        if (dialogue->replies[step].code >= 400) {
            qbot_outcome_clear(outcome);
            *outcome = judge(step, &dialogue->replies[step]);
            return;
        }
    }
}
