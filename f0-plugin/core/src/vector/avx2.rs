//! Plain loops, compiled once more for a processor that has AVX2 but not AVX-512.
#![allow(unsafe_code)]

/// Calls `work`, with those instructions if the processor has them.
#[inline(always)]
pub(super) fn run_if_there<T>(work: impl FnOnce() -> T) -> T {
    #[target_feature(enable = "avx2,bmi1,bmi2")]
    fn run<T>(work: impl FnOnce() -> T) -> T {
        work()
    }
    let has_all = is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("bmi2");
    #[cfg(test)]
    let has_all = has_all && !super::ARE_HIDDEN.get();
    if has_all {
        // SAFETY: The processor has the features.
        return unsafe { run(work) };
    }
    work()
}
