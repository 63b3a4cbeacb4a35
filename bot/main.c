#include "bot/cli/cli.h"

int
main(int argc, char **argv)
{
    return qbot_cli_main(argc > 0 ? argv + 1 : argv);
}
