#include "bot/control/routes.h"

json_t *
qbot_route_doctor(const QbotRequest *request, G_GNUC_UNUSED GError **error)
{
    return request->service->doctor(request->service->daemon, request->setup);
}
