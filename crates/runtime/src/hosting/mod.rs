//! Runs ranks as coroutines or as processes.
