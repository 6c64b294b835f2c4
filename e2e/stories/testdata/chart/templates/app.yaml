apiVersion: apps/v1
kind: Deployment
metadata: {name: app}
spec:
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: app
          image: {{ quote .Values.image }}
          command: [sleep, "86400"]
          env:
            - name: GREETING
              value: {{ quote .Values.greeting }}
