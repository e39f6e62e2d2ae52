//! The client of a process that forks steps. Windows has no fork, and on macOS one is not safe once
//! the system's libraries are in use.

use std::io;
use std::process::ExitStatus;

pub(crate) const IS_POSSIBLE: bool = cfg!(target_os = "linux");

/// Sends a request, and waits for the end of the process that is forked for it. `None` if no one
/// listens at that name.
#[cfg(target_os = "linux")]
pub(crate) fn run(socket: &str, request: &str) -> Option<io::Result<ExitStatus>> {
    use std::io::Write;
    use std::net::Shutdown;
    use std::os::linux::net::SocketAddrExt;
    use std::os::unix::net::{SocketAddr, UnixStream};
    use std::os::unix::process::ExitStatusExt;

    let address = SocketAddr::from_abstract_name(socket).ok()?;
    let mut server = UnixStream::connect_addr(&address).ok()?;
    let mut ask = || {
        server.write_all(request.as_bytes())?;
        server.shutdown(Shutdown::Write)?;
        let status = io::read_to_string(&server)?
            .parse()
            .map_err(io::Error::other)?;
        Ok(ExitStatus::from_raw(status))
    };
    Some(ask())
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn run(_socket: &str, _request: &str) -> Option<io::Result<ExitStatus>> {
    None
}
