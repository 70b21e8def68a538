//! The functions of `math.h` that have no exact model: the host's on numbers, and unknown on terms.

use cinch_ir::Type;
use cinch_verdict::StopReason;

use super::{Invocation, Returned};
use crate::domain::Domain;
use crate::halt::Step;
use crate::machine::Machine;
use crate::value::Value;

/// From the bits of two arguments to the bits of the result.
type HostFunction = fn(u64, u64) -> u64;

macro_rules! host_functions {
    ($($double:ident $float:ident ($($parameter:ident),*)),* $(,)?) => {
        #[link(name = "m")]
        unsafe extern "C" {$(
            safe fn $double($($parameter: f64),*) -> f64;
            safe fn $float($($parameter: f32),*) -> f32;
        )*}
        const HOST_FUNCTIONS: &[(&str, HostFunction)] = &[$(
            (stringify!($double), |x, y| {
                let [$($parameter,)* ..] = [x, y].map(f64::from_bits);
                $double($($parameter),*).to_bits()
            }),
            (stringify!($float), |x, y| {
                let [$($parameter,)* ..] = [x as u32, y as u32].map(f32::from_bits);
                $float($($parameter),*).to_bits().into()
            }),
        )*];
    };
}

host_functions! {
    sin sinf(x), cos cosf(x), tan tanf(x), asin asinf(x), acos acosf(x), atan atanf(x), atan2 atan2f(x, y),
    sinh sinhf(x), cosh coshf(x), tanh tanhf(x), asinh asinhf(x), acosh acoshf(x), atanh atanhf(x),
    exp expf(x), exp2 exp2f(x), exp10 exp10f(x), expm1 expm1f(x),
    log logf(x), log2 log2f(x), log10 log10f(x), log1p log1pf(x),
    pow powf(x, y), cbrt cbrtf(x), hypot hypotf(x, y), sqrt sqrtf(x), fmod fmodf(x, y), remainder remainderf(x, y),
    erf erff(x), erfc erfcf(x), tgamma tgammaf(x), lgamma lgammaf(x), j0 j0f(x), j1 j1f(x), y0 y0f(x), y1 y1f(x),
}

impl<D: Domain> Machine<'_, D> {
    pub(super) fn call_libm(&mut self, call: &Invocation<D>) -> Step<Returned<D>> {
        let name = self.text(call, 0).unwrap_or_default();
        let known = HOST_FUNCTIONS.iter().position(|function| function.0 == name);
        let (Some(index), Some(&(_, ty @ Type::Float(format)))) = (known, call.actuals.get(1)) else {
            return Err(StopReason::LibraryCall(name).into());
        };
        let width = format.width_bits();
        let (x, y) = (self.argument(call, 1, width)?, self.argument(call, 2, width)?);
        let (first, second) = (self.number(&x)?, self.number(&y)?);
        let bits = match (D::as_small(first), D::as_small(second)) {
            (Some(first), Some(second)) => {
                // A replay comes here where the search did not, and must number later choices alike.
                self.state.choices += 1;
                D::small(HOST_FUNCTIONS[index].1(first, second))
            }
            _ => self.apply((call.callee, index), vec![(width, first), (width, second)], width),
        };
        Ok(Returned::Value(self.combine(width, width, x, y, |_, _, _| bits)?, ty))
    }
}
