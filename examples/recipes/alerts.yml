flows:
  webhook: { env: ALERT_WEBHOOK }
