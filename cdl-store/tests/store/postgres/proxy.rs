//! A way to the server that can fail at a chosen statement.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Condvar, Mutex};
use std::thread;
use std::time::Duration;

use super::cluster::{Cluster, url_at};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Fault {
    /// The server never gets the statement.
    CutBefore,
    /// The server gets it, and its answer is lost.
    CutAfter,
    /// Only the client is cut off, and the server goes on waiting for it.
    HalfOpen,
    /// Nothing passes on any connection until the [thaw](Proxy::thaw), as if the client were frozen.
    Freeze,
}

#[derive(Default)]
struct Plan {
    next: Option<(&'static [u8], Fault)>,
    is_frozen: bool,
    login_delay: Duration,
    bytes_to_client: usize,
    /// The server's ends of half-open connections.
    kept: Vec<TcpStream>,
}

#[derive(Clone, Default)]
pub(super) struct Proxy {
    pub(super) url: String,
    plan: Arc<(Mutex<Plan>, Condvar)>,
}

impl Proxy {
    pub(super) fn to(cluster: &Cluster) -> Proxy {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = url_at(listener.local_addr().unwrap().port());
        let (proxy, port) = (
            Proxy {
                url,
                ..Proxy::default()
            },
            cluster.port,
        );
        let own = proxy.clone();
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let delay = own.plan.0.lock().unwrap().login_delay;
                thread::sleep(delay);
                if let Ok(server) = TcpStream::connect(("127.0.0.1", port)) {
                    own.join(client, server);
                }
            }
        });
        proxy
    }

    /// The fault comes once, with the next bytes from the client that hold `text`.
    pub(super) fn fail_at(&self, text: &'static [u8], fault: Fault) {
        self.plan.0.lock().unwrap().next = Some((text, fault));
    }

    pub(super) fn has_failed(&self) -> bool {
        self.plan.0.lock().unwrap().next.is_none()
    }

    pub(super) fn delay_logins(&self, delay: Duration) {
        self.plan.0.lock().unwrap().login_delay = delay;
    }

    pub(super) fn thaw(&self) {
        self.plan.0.lock().unwrap().is_frozen = false;
        self.plan.1.notify_all();
    }

    /// How much the server has sent since the last call.
    pub(super) fn take_traffic(&self) -> usize {
        std::mem::take(&mut self.plan.0.lock().unwrap().bytes_to_client)
    }

    fn join(&self, client: TcpStream, server: TcpStream) {
        for (from, to, is_client) in [(&client, &server, true), (&server, &client, false)] {
            to.set_nodelay(true).unwrap();
            let (own, from, to) = (self.clone(), from.try_clone(), to.try_clone());
            thread::spawn(move || own.relay(from.unwrap(), to.unwrap(), is_client));
        }
    }

    fn relay(&self, mut from: TcpStream, mut to: TcpStream, is_client: bool) {
        let mut buffer = vec![0; 1 << 16];
        while let Ok(count @ 1..) = from.read(&mut buffer) {
            let (bytes, mut plan) = (&buffer[..count], self.plan.0.lock().unwrap());
            plan.bytes_to_client += if is_client { 0 } else { count };
            let holds = |text: &[u8]| is_client && bytes.windows(text.len()).any(|it| it == text);
            let fault = plan.next.take_if(|(text, _)| holds(text)).map(|it| it.1);
            plan.is_frozen |= fault == Some(Fault::Freeze);
            let mut plan = self.plan.1.wait_while(plan, |it| it.is_frozen).unwrap();
            if fault.is_some_and(|it| it != Fault::Freeze) {
                _ = from.shutdown(Shutdown::Both);
            }
            match fault {
                Some(Fault::CutBefore) => break,
                Some(Fault::HalfOpen) => return plan.kept.push(to),
                _ => drop(plan),
            }
            if to.write_all(bytes).is_err() {
                break;
            }
        }
        _ = to.shutdown(Shutdown::Write);
    }
}
