//! Compiles the tracer, a shared library that the host embeds, on the systems that can use it.

use std::env;
use std::path::Path;

const TRACER: &str = "src/platform/tracer";

fn main() {
    println!("cargo::rustc-check-cfg=cfg(has_tracer)");
    println!("cargo::rerun-if-changed={TRACER}");
    let target = |key| env::var(format!("CARGO_CFG_TARGET_{key}")).unwrap_or_default();
    let is_usual_processor = ["x86_64", "aarch64"].contains(&target("ARCH").as_str());
    if target("OS") != "linux" || target("ENV") != "gnu" || !is_usual_processor {
        return;
    }
    let library = Path::new(&env::var_os("OUT_DIR").expect("Cargo sets it")).join("tracer.so");
    let compiler = cc::Build::new().opt_level(2).debug(false).get_compiler();
    let mut command = compiler.to_command();
    command
        .args(["-std=gnu11", "-shared", "-s", "-fvisibility=hidden"])
        .args(["notes.c", "files.c", "programs.c"].map(|file| Path::new(TRACER).join(file)))
        // A step may run with an older glibc than this machine's, as in a container. Without that
        // library, the tracer asks for no version of it. Before 2.34, `dlsym` is in libdl.
        .args(["-nodefaultlibs", "-Wl,--no-as-needed", "-l:libdl.so.2"])
        .args(["-lgcc", "-o"])
        .arg(library);
    let status = command.status().expect("a C compiler is installed");
    assert!(status.success(), "the tracer does not compile");
    println!("cargo::rustc-cfg=has_tracer");
}
