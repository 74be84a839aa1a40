//! Reading traces, and the times that they give.
