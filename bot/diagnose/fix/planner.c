#include "bot/diagnose/fix/planner.h"

QbotFix *
qbot_fix_new(const QbotFixTarget *target, QbotEffect effect, const QbotJob *job)
{
    QbotFix *fix = qbot_arena_new(target->arena, QbotFix, 1);

    *fix = (QbotFix){.effect = effect,
                     .job = job,
                     .harm = QBOT_NO_HARM,
                     .others = QBOT_NO_HARM,
                     .steps = qbot_arena_list(target->arena),
                     .commands = qbot_arena_list(target->arena)};
    return fix;
}

QbotScript
qbot_fix_script(const QbotPlanner *planner, QbotFix *fix)
{
    return (QbotScript){.snapshot = planner->context->snapshot,
                        .arena = planner->target->arena,
                        .for_shell = planner->for_shell,
                        .lines = fix->commands};
}

void
qbot_fix_offer(const QbotPlanner *planner, QbotFix *fix)
{
    QbotFix *const *fixes = (QbotFix *const *)planner->fixes->pdata;
    guint place = planner->fixes->len;

    fix->worst = fix->others;
    qbot_harm_add(&fix->worst, &fix->harm);
    fix->rank = fix->effect == QBOT_EFFECT_CANCELS ? QBOT_RANK_CANCEL : qbot_harm_rank(&fix->worst);
    while (place > 0 && fix->rank != QBOT_RANK_CANCEL &&
           qbot_harm_is_less(&fix->worst, &fixes[place - 1]->worst))
        place--;
    g_ptr_array_insert(planner->fixes, (gint)place, fix);
}
