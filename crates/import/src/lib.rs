//! Reads inventories and etcdctl, kubectl and talosctl output into a quorumlab topology.
