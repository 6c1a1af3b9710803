# One Scoria server with a volume of its own. First push the image, name it below, and make the password:
#
#   kubectl create secret generic scoria --from-literal=password="$(openssl rand -hex 24)"
#   kubectl apply -f scoria.yaml
apiVersion: v1
kind: Service
metadata: {name: scoria}
spec:
  clusterIP: None
  selector: {app: scoria}
  ports: [{name: redis, port: 6379}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: scoria}
spec:
  serviceName: scoria
  replicas: 1  # More would be unrelated servers behind one name.
  selector:
    matchLabels: {app: scoria}
  template:
    metadata:
      labels: {app: scoria}
    spec:
      # After SIGTERM the server waits up to 10 s for replicas, and syncs its log. Being killed loses no write.
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        fsGroup: 999
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: scoria
          image: scoria:0.2.0
          # The password comes on standard input, so that it shows in no list of processes.
          command: [sh, -c]
          args:
            - |
              exec scoria-server /etc/scoria/scoria.conf --bind '*' --maxmemory 2gb - <<END
              requirepass "$REDISCLI_AUTH"
              END
          env:
            - name: REDISCLI_AUTH
              valueFrom:
                secretKeyRef: {name: scoria, key: password}
          ports: [{name: redis, containerPort: 6379}]
          # The limit counts the kernel's page cache, which serves most cold reads. So it is twice `maxmemory`, which
          # also leaves room for the process's peaks, which can pass `maxmemory` by a quarter or more.
          resources:
            requests: {cpu: "2", memory: 4Gi}
            limits: {memory: 4Gi}
          # The port opens at once, and answers LOADING for as long as recovery or an import takes. A restart would only
          # begin that again, so LOADING, or BUSY during a long script, counts as alive but not as ready.
          livenessProbe:
            exec:
              command: [sh, -c, "redis-cli ping | grep -qE '^(PONG|LOADING|BUSY|MASTERDOWN)'"]
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            exec:
              command: [sh, -c, "redis-cli ping | grep -q '^PONG'"]
            periodSeconds: 5
            timeoutSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts: [{name: data, mountPath: /var/lib/scoria}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 100Gi}
