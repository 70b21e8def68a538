//! Abstract domains, and the arithmetic that the solver and the analyses share. Knows nothing of programs.

mod interval;
mod lattice;
mod linear;
mod strided;

pub use interval::{Bound, Interval};
pub use lattice::{Lattice, check_laws};
pub use linear::{Linear, Unknown};
pub use strided::StridedInterval;

pub fn gcd(mut a: u128, mut b: u128) -> u128 {
    while b != 0 {
        if let (Ok(mut a), Ok(mut b)) = (u64::try_from(a), u64::try_from(b)) {
            while b != 0 {
                (a, b) = (b, a % b);
            }
            return a.into();
        }
        (a, b) = (b, a % b);
    }
    a
}
