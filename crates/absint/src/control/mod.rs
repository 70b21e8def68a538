//! The order in which states go through blocks, loops and calls.

mod blocks;
mod calls;
mod footprint;
mod loops;
mod summaries;
