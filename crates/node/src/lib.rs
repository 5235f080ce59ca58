//! One openraft member for quorumlab, with etcd's rules as a layer.
