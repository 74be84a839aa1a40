//! What each rank keeps to itself, and how runs start and end.
