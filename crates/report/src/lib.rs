//! Tables and exports of present-bench's results.
