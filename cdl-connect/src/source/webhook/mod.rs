//! `source webhook`: each request is an update, answered once it is durable.

mod gate;
mod handshake;
mod receipt;
mod request;
mod signature;

use std::net::{SocketAddr, TcpListener, ToSocketAddrs};
use std::sync::Arc;

use cdl_eval::SettingInfo;

use self::gate::{AUTH, Gate, SECRET, SIGNATURE, SIGNATURE_HEADER};
use self::request::Endpoint;
use crate::net::digest::short_digest;
use crate::net::listen::ports::{Claim, Door};
use crate::net::listen::{cannot_listen, listen_on, server};
use crate::seam::{Connector, Session, Source, Task, UpdateSource};
use crate::{Error, ErrorKind, Options, Settings, Timing};

const PATH: SettingInfo =
    SettingInfo::new("path", "PATH", "The URL path that takes deliveries.").by_default("/");
const LISTEN: SettingInfo = SettingInfo::new(
    "listen",
    "[ADDRESS:]PORT",
    "Where to listen. Beyond loopback it needs `auth` or `secret`.",
)
.by_default("127.0.0.1:8080");

pub(super) const CONNECTOR: Connector = Connector {
    kind: "webhook",
    settings: &[PATH, LISTEN, AUTH, SECRET, SIGNATURE, SIGNATURE_HEADER],
    gives_updates: true,
    open: bind,
    faults,
};

struct Webhook {
    local_addr: SocketAddr,
    timing: Timing,
    entrance: Entrance,
    /// Decoded, and without a slash at its end.
    path: String,
    gate: Gate,
}

enum Entrance {
    Own(TcpListener),
    Shared(Door, Arc<Claim>),
}

fn bind(settings: &Settings, options: &Options) -> Result<Source, Error> {
    if options.baseline {
        let message = "a webhook has no first input to take as a baseline";
        return Err(Error::new(ErrorKind::NoBaseline, message)
            .with_hint("run it without one, or first with an export of the items as a snapshot"));
    }
    if options.once {
        return Err(settings
            .wrong("has no end, so it cannot run once")
            .of_kind(ErrorKind::Endless));
    }
    let gate = Gate::new(settings)?;
    let path = settings.value(&PATH, path)?;
    let listen = match options.door.as_ref().and_then(Door::address) {
        Some(shared) => shared,
        None => settings.value(&LISTEN, socket_address)?,
    };
    refuse_open_door(settings, listen)?;
    let (local_addr, entrance) = match &options.door {
        Some(door) => {
            let claim = door.claim(listen, &path)?;
            (
                claim.port.local_addr(),
                Entrance::Shared(door.clone(), claim),
            )
        }
        None => listen_on(listen).map(|(address, own)| (address, Entrance::Own(own)))?,
    };
    Ok(Source::Updates(Box::new(Webhook {
        local_addr,
        timing: options.timing,
        entrance,
        path,
        gate,
    })))
}

impl UpdateSource for Webhook {
    /// An unguessable path is some senders' only credential.
    fn address(&self) -> String {
        format!("a webhook (path {})", short_digest(&self.path))
    }

    fn run(self: Box<Self>, session: Session) -> Task<'static, ()> {
        let Webhook {
            local_addr,
            timing,
            entrance,
            path,
            gate,
        } = *self;
        let Session { inbox, stop, .. } = session;
        Box::pin(async move {
            let router = Endpoint::new(path, gate, inbox, timing).into_router();
            let listener = match entrance {
                Entrance::Own(listener) => listener,
                Entrance::Shared(door, claim) => {
                    return door.serve(claim, router, timing, &stop).await;
                }
            };
            let listener = tokio::net::TcpListener::from_std(listener)
                .map_err(|error| cannot_listen(local_addr, &error))?;
            tracing::info!("listening on http://{local_addr}");
            server::serve(listener, router, timing, &stop).await;
            Ok(())
        })
    }

    fn local_addr(&self) -> Option<SocketAddr> {
        Some(self.local_addr)
    }
}

/// All that is wrong whatever `$env` may give. No host's name is looked up.
fn faults(settings: &Settings) -> Vec<Error> {
    let open_doors = settings
        .all(&LISTEN)
        .filter_map(|listen| refuse_open_door(settings, listen.value.parse().ok()?).err());
    Gate::faults(settings)
        .chain(settings.faults(&PATH, path))
        .chain(settings.faults(&LISTEN, |text| host_and_port(text).map(drop)))
        .chain(open_doors)
        .collect()
}

fn refuse_open_door(settings: &Settings, listen: SocketAddr) -> Result<(), Error> {
    if listen.ip().is_loopback() || settings.get(&AUTH).or(settings.get(&SECRET)).is_some() {
        return Ok(());
    }
    Err(settings
        .wrong(format!("would let anyone who reaches {listen} make events"))
        .with_hint("add `auth bearer $env.TOKEN` or `secret $env.SECRET`"))
}

fn path(text: &str) -> Result<String, &'static str> {
    if text.contains(['?', '#', ' ']) || text.contains("://") {
        return Err("expected a path such as `/invoices`");
    }
    let decoded = percent_encoding::percent_decode_str(text.trim_matches('/')).decode_utf8_lossy();
    Ok(if decoded.is_empty() {
        String::new()
    } else {
        format!("/{decoded}")
    })
}

fn host_and_port(text: &str) -> Result<(&str, u16), &'static str> {
    let (host, port) = text.rsplit_once(':').unwrap_or(("127.0.0.1", text));
    let host = host.trim_matches(['[', ']']);
    let is_host = !host.is_empty() && !host.contains(['/', ' ', '*']);
    let port = port.parse().ok().filter(|_| is_host);
    Ok((
        host,
        port.ok_or("expected a port, or an address and a port such as `0.0.0.0:8080`")?,
    ))
}

/// Reads `[ADDRESS:]PORT` as `listen` does, and looks a host's name up.
pub fn socket_address(text: &str) -> Result<SocketAddr, &'static str> {
    let mut addresses = host_and_port(text)?.to_socket_addrs().into_iter().flatten();
    addresses.next().ok_or("its host has no address")
}
