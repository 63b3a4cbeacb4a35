# For "promtool test rules".
rule_files: [../../packaging/prometheus/qbot.rules.yml]
tests:
  - interval: 1m
    input_series:
      - {series: qbot_poll_age_seconds, values: 0+60x60}
      - {series: qbot_poll_interval_seconds, values: 60+0x60}
      - {series: 'qbot_channel_up{channel="email"}', values: 0+0x60}
      - {series: 'qbot_channel_up{channel="teams"}', values: 1+0x60}
      - {series: 'qbot_outbox_messages{channel="email",state="queued"}', values: 1+0x60}
      - {series: 'qbot_outbox_messages{channel="teams",state="queued"}', values: 5000-5x60}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 5m, exp_samples: [
          {labels: 'ALERTS{alertname="QbotChannelStuck",alertstate="pending",channel="email",severity="warning"}', value: 1}]}
      - {expr: ALERTS, eval_time: 40m, exp_samples: [
          {labels: 'ALERTS{alertname="QbotChannelStuck",alertstate="firing",channel="email",severity="warning"}', value: 1},
          {labels: 'ALERTS{alertname="QbotPollStalled",alertstate="firing",severity="warning"}', value: 1}]}
