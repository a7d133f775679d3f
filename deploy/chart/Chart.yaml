apiVersion: v2
name: odysync
description: A nightly export of each Ody workspace, as a CronJob with a volume for its state
type: application
version: 0.2.0
appVersion: "0.2.0"
