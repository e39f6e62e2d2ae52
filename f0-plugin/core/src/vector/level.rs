//! The levels of vector instructions, and functions that are compiled for each.

#[cfg(any(test, target_arch = "x86_64"))]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Level {
    /// What every processor of this architecture has.
    Baseline,
    Avx2,
    Avx512,
}

#[cfg(test)]
thread_local! {
    static HIGHEST_ALLOWED: std::cell::Cell<Level> = const { std::cell::Cell::new(Level::Avx512) };
}

#[cfg(target_arch = "x86_64")]
impl Level {
    /// The highest level whose features, as `vectorised!` names them, the processor has.
    #[inline]
    pub(crate) fn current() -> Self {
        let has_avx2 = is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("lzcnt")
            && is_x86_feature_detected!("popcnt");
        // The first processors with AVX-512 slow down when it is used. They lack VBMI2.
        let has_avx512 = is_x86_feature_detected!("avx512vbmi2")
            && is_x86_feature_detected!("avx512vbmi")
            && is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512cd")
            && is_x86_feature_detected!("avx512dq")
            && is_x86_feature_detected!("avx512vl");
        let level = match (has_avx2, has_avx512) {
            (true, true) => Self::Avx512,
            (true, false) => Self::Avx2,
            (false, _) => Self::Baseline,
        };
        #[cfg(test)]
        let level = level.min(HIGHEST_ALLOWED.get());
        level
    }
}

#[cfg(test)]
impl Level {
    /// What `work` gives on this thread at each level, from the lowest. A level that the processor
    /// lacks gives the result of the one below it.
    pub(crate) fn each<T>(work: impl Fn() -> T) -> [T; 3] {
        [Self::Baseline, Self::Avx2, Self::Avx512].map(|level| {
            HIGHEST_ALLOWED.set(level);
            work()
        })
    }
}

/// Defines functions whose bodies are compiled once for each level, and which call the best copy.
/// All that such a body calls in a loop must be `#[inline(always)]`.
///
/// Every copy gives the same result, since Rust never fuses or reorders floating-point operations.
macro_rules! vectorised {
    ($(
        $(#[$attribute:meta])*
        $visibility:vis fn $name:ident $(<const $constant:ident: $constant_type:ty>)?
        ($($argument:ident: $type:ty),* $(,)?) $(-> $result:ty)? $body:block
    )*) => {$(
        $(#[$attribute])*
        #[allow(unsafe_code)]
        $visibility fn $name $(<const $constant: $constant_type>)? ($($argument: $type),*) $(-> $result)? {
            #[inline(always)]
            fn plain $(<const $constant: $constant_type>)? ($($argument: $type),*) $(-> $result)? $body

            #[cfg(target_arch = "x86_64")]
            {
                #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
                fn avx2 $(<const $constant: $constant_type>)? ($($argument: $type),*) $(-> $result)? {
                    plain $(::<$constant>)? ($($argument),*)
                }

                #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
                #[target_feature(enable = "avx512bw,avx512cd,avx512dq,avx512vl,avx512vbmi,avx512vbmi2")]
                fn avx512 $(<const $constant: $constant_type>)? ($($argument: $type),*) $(-> $result)? {
                    plain $(::<$constant>)? ($($argument),*)
                }

                use $crate::vector::Level;
                match Level::current() {
                    // SAFETY: The processor has the features of its level.
                    Level::Avx512 => return unsafe { avx512 $(::<$constant>)? ($($argument),*) },
                    // SAFETY: The processor has the features of its level.
                    Level::Avx2 => return unsafe { avx2 $(::<$constant>)? ($($argument),*) },
                    Level::Baseline => {}
                }
            }
            plain $(::<$constant>)? ($($argument),*)
        }
    )*};
}
pub(crate) use vectorised;
