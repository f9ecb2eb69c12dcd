//! Serving HTTP on a port, which several webhooks may share.

pub(crate) mod answer;
pub(crate) mod ports;
pub(crate) mod server;

use std::net::{SocketAddr, TcpListener};

use crate::Error;

pub(crate) fn listen_on(address: SocketAddr) -> Result<(SocketAddr, TcpListener), Error> {
    let bound = TcpListener::bind(address).and_then(|listener| {
        listener.set_nonblocking(true)?;
        Ok((listener.local_addr()?, listener))
    });
    bound.map_err(|error| cannot_listen(address, &error))
}

pub(crate) fn cannot_listen(address: SocketAddr, error: &std::io::Error) -> Error {
    Error::unavailable(format!("cannot listen on {address}: {error}"))
        .with_hint("stop the other run or program that has this port, or change `listen`")
}
