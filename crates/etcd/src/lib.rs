//! Runs quorumlab scenarios on real etcd processes.
