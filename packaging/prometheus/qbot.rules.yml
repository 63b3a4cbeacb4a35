# Alert rules for qbot's /metrics. They expect a scrape job called "qbot".
groups:
  - name: qbot
    rules:
      - alert: QbotDown
        expr: up{job="qbot"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: qbot does not answer. See "journalctl -u qbot".

      - alert: QbotPollStalled
        expr: qbot_poll_age_seconds > 3 * qbot_poll_interval_seconds + 300
        labels: {severity: warning}
        annotations:
          summary: qbot has had no good poll of Slurm for a while, and holds its alerts back. Run "qbot doctor".

      # Not the age of the outbox: a broadcast through one Teams flow rightly takes hours.
      - alert: QbotChannelStuck
        expr: qbot_channel_up == 0 and ignoring(state) qbot_outbox_messages{state="queued"} > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: qbot cannot send by {{ $labels.channel }}. "qbot outbox" says why.

      - alert: QbotMessagesAboutToFail
        expr: qbot_outbox_age_seconds > 2 * 86400
        labels: {severity: warning}
        annotations:
          summary: A message has waited two days for {{ $labels.channel }}, and fails at four. See "qbot outbox".

      - alert: QbotCannotSeeSlurm
        expr: qbot_slurm_data_hidden == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: PrivateData hides part of the cluster from qbot. Run "qbot doctor".

      - alert: QbotReloadFailed
        expr: qbot_reload_failed == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: qbot refused its new configuration, and would not start with it. See "journalctl -u qbot".
