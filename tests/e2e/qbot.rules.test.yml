# For "promtool test rules".
rule_files: [../../packaging/prometheus/qbot.rules.yml]
tests:
  - interval: 1m
    input_series:
      - {series: qbot_poll_age_seconds, values: 0+60x60}
      - {series: qbot_poll_interval_seconds, values: 60+0x60}
      - {series: qbot_poll_gap_seconds, values: 60+0x60}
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
  # A daemon that backs off has not stalled.
  - interval: 1m
    input_series:
      - {series: qbot_poll_age_seconds, values: 590+0x150}
      - {series: qbot_poll_interval_seconds, values: 60+0x150}
      - {series: qbot_poll_gap_seconds, values: 600+0x150}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 70m, exp_samples: [
          {labels: 'ALERTS{alertname="QbotBacksOff",alertstate="firing",severity="warning"}', value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'qbot_polls_total{result="good"}', values: 0+2x150}
      - {series: 'qbot_polls_total{result="failed"}', values: 0+1x150}
      - {series: 'qbot_sends_total{channel="slack",outcome="operator"}', values: 0+1x150}
      - {series: 'qbot_sends_total{channel="email",outcome="retry"}', values: 0+1x150}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 130m, exp_samples: [
          {labels: 'ALERTS{alertname="QbotPollsOftenFail",alertstate="firing",severity="warning"}', value: 1},
          {labels: 'ALERTS{alertname="QbotMessagesFail",alertstate="firing",channel="slack",severity="warning"}', value: 1}]}
