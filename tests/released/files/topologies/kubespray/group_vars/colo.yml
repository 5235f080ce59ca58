---
node_labels:
  topology.kubernetes.io/zone: colo
