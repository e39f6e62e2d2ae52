//! What a script uses from outside its blocks.

mod environment;
mod outside;
mod own_modules;
mod preload;
#[cfg(target_os = "linux")]
mod traced;
