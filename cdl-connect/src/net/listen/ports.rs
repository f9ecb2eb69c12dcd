//! Ports that several webhooks share, each by its path.

use std::collections::BTreeMap;
use std::net::{SocketAddr, TcpListener};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use axum::Router;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use hyper::service::Service;
use hyper_util::service::TowerToHyperService;
use percent_encoding::percent_decode_str;
use tokio::sync::{mpsc, watch};
use tokio::task::JoinSet;
use tokio::time::timeout;
use tokio_util::sync::{CancellationToken, DropGuard};
use tracing::{Instrument, Span};

use super::answer::Answer;
use super::{cannot_listen, listen_on, server};
use crate::{Error, ErrorKind, Timing};

/// The ports of a process that runs many webhooks. A port is open while something holds it.
#[derive(Debug, Clone, Default)]
pub struct Ports(Arc<Mutex<Table>>);

#[derive(Debug, Default)]
struct Table {
    by_address: BTreeMap<SocketAddr, Weak<Port>>,
    servers: JoinSet<()>,
}

/// One of the [`Ports`].
#[derive(Debug)]
pub struct Port {
    local_addr: SocketAddr,
    /// Until it is served. Meanwhile clients wait, so none finds a path missing that is yet to come.
    listener: Mutex<Option<TcpListener>>,
    claims: Claims,
    stop: DropGuard,
}

/// By decoded path, without a slash at its end.
type Claims = Arc<Mutex<BTreeMap<String, Weak<Claim>>>>;

/// One capture's use of the [`Ports`]; see [`Options::door`](crate::Options::door). While a clone
/// lives the capture keeps its path, and between two runs its senders wait or are told to retry.
#[derive(Debug, Clone)]
pub struct Door {
    capture: String,
    ports: Ports,
    port: Option<Arc<Port>>,
    kept: Arc<Mutex<Option<Arc<Claim>>>>,
}

/// A capture's right to a path.
#[derive(Debug)]
pub(crate) struct Claim {
    capture: String,
    pub(crate) port: Arc<Port>,
    mount: watch::Sender<Option<Mount>>,
}

#[derive(Debug, Clone)]
struct Mount {
    router: Router,
    span: Span,
    /// Each request under way holds a clone.
    _under_way: mpsc::Sender<()>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Ports {
    /// Binds the address, unless it is bound already.
    pub fn bind(&self, address: SocketAddr) -> Result<Arc<Port>, Error> {
        let by_address = &mut lock(&self.0).by_address;
        if let Some(port) = by_address.get(&address).and_then(Weak::upgrade) {
            return Ok(port);
        }
        let (local_addr, listener) = listen_on(address)?;
        let port = Arc::new(Port {
            local_addr,
            listener: Mutex::new(Some(listener)),
            claims: Claims::default(),
            stop: CancellationToken::new().drop_guard(),
        });
        by_address.insert(address, Arc::downgrade(&port));
        Ok(port)
    }

    /// A door for this capture. Its webhook listens where its own `listen` says.
    pub fn door(&self, capture: &str) -> Door {
        Door {
            capture: capture.to_owned(),
            ports: self.clone(),
            port: None,
            kept: Arc::default(),
        }
    }

    /// Begins to answer on the port, on the current runtime, unless that has begun.
    pub fn serve(&self, port: &Port, timing: Timing) -> Result<(), Error> {
        let Some(listener) = lock(&port.listener).take() else {
            return Ok(());
        };
        let listener = tokio::net::TcpListener::from_std(listener)
            .map_err(|error| cannot_listen(port.local_addr, &error))?;
        let router = Router::new()
            .fallback(pass_on)
            .with_state((Arc::clone(&port.claims), timing));
        let stop = port.stop.token().clone();
        let servers = &mut lock(&self.0).servers;
        while servers.try_join_next().is_some() {}
        servers.spawn(async move { server::serve(listener, router, timing, &stop).await });
        tracing::info!("listening on http://{}", port.local_addr);
        Ok(())
    }

    /// Waits until nothing holds a port any more, and the last answers have gone out.
    pub async fn closed(&self) {
        let servers = std::mem::take(&mut lock(&self.0).servers);
        servers.join_all().await;
    }
}

impl Port {
    /// Where it listens: the way to learn the port after binding port 0.
    pub fn local_addr(&self) -> SocketAddr {
        self.local_addr
    }
}

impl Door {
    /// The same door on this port, whatever the capture's own `listen` says.
    #[must_use]
    pub fn on(&self, port: Option<Arc<Port>>) -> Door {
        Door {
            port,
            ..self.clone()
        }
    }

    /// The address of the port that it was put [on](Self::on).
    pub fn address(&self) -> Option<SocketAddr> {
        self.port.as_deref().map(Port::local_addr)
    }

    pub(crate) fn claim(&self, listen: SocketAddr, path: &str) -> Result<Arc<Claim>, Error> {
        let port = (self.port.clone()).map_or_else(|| self.ports.bind(listen), Ok)?;
        let mut claims = lock(&port.claims);
        claims.retain(|_, claim| claim.strong_count() > 0);
        let claim = claims.get(path).and_then(Weak::upgrade).unwrap_or_else(|| {
            Arc::new(Claim {
                capture: self.capture.clone(),
                port: Arc::clone(&port),
                mount: watch::Sender::new(None),
            })
        });
        if claim.capture != self.capture {
            let message = format!("the capture `{}` has the same `path`", claim.capture);
            return Err(Error::new(ErrorKind::Setting, message)
                .with_hint("give each webhook on a port a `path` of its own"));
        }
        claims.insert(path.to_owned(), Arc::downgrade(&claim));
        lock(&self.kept).get_or_insert_with(|| Arc::clone(&claim));
        Ok(claim)
    }

    /// Passes the path's requests to `router` until `stop`, and then lets those under way finish.
    pub(crate) async fn serve(
        &self,
        claim: Arc<Claim>,
        router: Router,
        timing: Timing,
        stop: &CancellationToken,
    ) -> Result<(), Error> {
        /// Also on a panic, so that senders wait for the next run.
        struct Unmount<'a>(&'a Claim);
        impl Drop for Unmount<'_> {
            fn drop(&mut self) {
                self.0.mount.send_replace(None);
            }
        }

        *lock(&self.kept) = Some(Arc::clone(&claim));
        let (_under_way, mut all_done) = mpsc::channel(1);
        claim.mount.send_replace(Some(Mount {
            router,
            span: Span::current(),
            _under_way,
        }));
        let unmount = Unmount(&claim);
        self.ports.serve(&claim.port, timing)?;
        stop.cancelled().await;
        drop(unmount);
        timeout(timing.stop_grace, all_done.recv()).await.ok();
        Ok(())
    }
}

async fn pass_on(State((claims, timing)): State<(Claims, Timing)>, request: Request) -> Response {
    let Some(mut mounts) = find(&claims, request.uri().path()).map(|it| it.mount.subscribe())
    else {
        let message = "nothing listens at this path";
        return Answer::refusal(StatusCode::NOT_FOUND, "webhook.path", message).into_response();
    };
    // Some senders never try again, so they are held for as long as a reload may take.
    let mounted = async { mounts.wait_for(Option::is_some).await.ok()?.clone() };
    let Ok(Some(mount)) = timeout(timing.stop_grace * 2, mounted).await else {
        return Answer::unavailable("the capture is not running; send it again").into_response();
    };
    let answer = TowerToHyperService::new(mount.router.clone()).call(request);
    let Ok(response) = answer.instrument(mount.span.clone()).await;
    response
}

/// The claim on the longest run of the path's leading segments. The rest is an item's key.
fn find(claims: &Claims, path: &str) -> Option<Arc<Claim>> {
    let (path, claims) = (percent_decode_str(path).decode_utf8().ok()?, lock(claims));
    std::iter::successors(Some(&*path), |path| Some(path.rsplit_once('/')?.0))
        .find_map(|path| claims.get(path)?.upgrade())
}
