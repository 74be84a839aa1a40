//! Hosts, links and routes of a simulated cluster.
