---
node_labels:
  topology.kubernetes.io/zone: office
