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
        expr: qbot_poll_age_seconds > 3 * qbot_poll_gap_seconds + 300
        labels: {severity: warning}
        annotations:
          summary: qbot has had no good poll of Slurm for a while, and holds its alerts back. Run "qbot doctor".

      - alert: QbotPollsOftenFail
        expr: >
          increase(qbot_polls_total{result="failed"}[1h])
          > ignoring(result) increase(qbot_polls_total{result="good"}[1h]) / 4
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: More than one in five of qbot's polls of Slurm fail. "journalctl -u qbot" says why.

      - alert: QbotBacksOff
        expr: qbot_poll_gap_seconds > 2 * qbot_poll_interval_seconds and qbot_poll_gap_seconds > 300
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: slurmctld is slow, so qbot polls only every {{ $value | humanizeDuration }}. See "sdiag".

      - alert: QbotMessagesFail
        expr: sum without(outcome) (increase(qbot_sends_total{outcome=~"failed|operator"}[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: Messages by {{ $labels.channel }} fail in a way that staff must mend. See "qbot outbox".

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
