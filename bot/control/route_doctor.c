#include "bot/control/routes.h"
#include "bot/doctor/doctor.h"

json_t *
qbot_route_doctor(const QbotRequest *request, G_GNUC_UNUSED GError **error)
{
    return qbot_doctor_in_daemon(request->service, request->setup);
}
