# qbot's Slack app. At https://api.slack.com/apps choose Create New App, then From a manifest, and paste this.
display_information:
  name: qbot
  description: Tells you why a Slurm job is stuck, and how to fix it
features:
  bot_user:
    display_name: qbot
  app_home:
    messages_tab_enabled: true
    messages_tab_read_only_enabled: true # qbot reads no replies
oauth_config:
  scopes:
    bot:
      - chat:write # to send and edit its own messages
      - users:read # Slack grants the next only with this one
      - users:read.email # to find a user by mail address
settings:
  token_rotation_enabled: false
