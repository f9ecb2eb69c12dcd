//! Just enough HTTP/1.1 to behave, and misbehave, to the byte.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Instant;

/// A request or an answer.
#[derive(Debug, Clone)]
pub(crate) struct Message {
    /// The first line and the headers.
    pub(crate) head: String,
    pub(crate) body: String,
    pub(crate) received: Instant,
}

impl Message {
    fn read(stream: &mut impl BufRead) -> io::Result<Message> {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            if stream.read_line(&mut head)? == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
        }
        let message = Message {
            head,
            body: String::new(),
            received: Instant::now(),
        };
        let mut body = vec![
            0;
            message
                .header("content-length")
                .map_or(0, |length| length.parse().unwrap())
        ];
        stream.read_exact(&mut body)?;
        Ok(Message {
            body: String::from_utf8(body).unwrap(),
            ..message
        })
    }

    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        let mut headers = self.head.lines().filter_map(|line| line.split_once(": "));
        Some(
            headers
                .find(|(other, _)| other.eq_ignore_ascii_case(name))?
                .1,
        )
    }

    /// A request's path and query.
    pub(crate) fn target(&self) -> &str {
        self.head.split(' ').nth(1).unwrap()
    }

    /// An answer's status.
    pub(crate) fn status(&self) -> u16 {
        self.target().parse().unwrap()
    }
}

pub(crate) enum Reply {
    Bytes(Vec<u8>),
    /// These bytes, and then the connection closes.
    Cut(Vec<u8>),
    /// Nothing, until the client gives up.
    Hang,
}

pub(crate) fn reply(status: u16, headers: &[&str], body: impl AsRef<[u8]>) -> Reply {
    Reply::Bytes(encode(
        &format!("HTTP/1.1 {status} -"),
        headers,
        body.as_ref(),
    ))
}

pub(crate) fn ok(body: impl AsRef<[u8]>) -> Reply {
    reply(200, &[], body)
}

fn encode(first_line: &str, headers: &[&str], body: &[u8]) -> Vec<u8> {
    let headers: String = headers
        .iter()
        .map(|header| format!("{header}\r\n"))
        .collect();
    let head = format!(
        "{first_line}\r\n{headers}Content-Length: {}\r\n\r\n",
        body.len()
    );
    [head.as_bytes(), body].concat()
}

type Handler = Box<dyn FnMut(&Message) -> Reply + Send>;

/// A server that lasts as long as the process.
pub(crate) struct Server {
    /// `http://127.0.0.1:PORT`
    pub(crate) url: String,
    shared: Arc<Mutex<(Handler, Vec<Message>)>>,
}

impl Server {
    pub(crate) fn start(handler: impl FnMut(&Message) -> Reply + Send + 'static) -> Server {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let shared = Arc::new(Mutex::new((Box::new(handler) as Handler, Vec::new())));
        let server = Server {
            url,
            shared: Arc::clone(&shared),
        };
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let shared = Arc::clone(&shared);
                thread::spawn(move || serve(&stream, &shared));
            }
        });
        server
    }

    /// Answers with `handler` from now on, and forgets the requests so far.
    pub(crate) fn answer(&self, handler: impl FnMut(&Message) -> Reply + Send + 'static) {
        *self.shared.lock().unwrap() = (Box::new(handler), Vec::new());
    }

    /// Gives these replies in turn, and then 500.
    pub(crate) fn script<const N: usize>(&self, replies: [Reply; N]) {
        let mut replies = replies.into_iter();
        self.answer(move |_| replies.next().unwrap_or_else(|| reply(500, &[], "")));
    }

    pub(crate) fn scripted<const N: usize>(replies: [Reply; N]) -> Server {
        let server = Server::start(|_| Reply::Hang);
        server.script(replies);
        server
    }

    pub(crate) fn requests(&self) -> Vec<Message> {
        self.shared.lock().unwrap().1.clone()
    }

    pub(crate) fn targets(&self) -> Vec<String> {
        self.requests()
            .iter()
            .map(|request| request.target().to_owned())
            .collect()
    }
}

fn serve(mut stream: &TcpStream, shared: &Mutex<(Handler, Vec<Message>)>) -> io::Result<()> {
    let mut reader = BufReader::new(stream);
    loop {
        let request = Message::read(&mut reader)?;
        let reply = {
            let (handler, requests) = &mut *shared.lock().unwrap();
            let reply = handler(&request);
            requests.push(request);
            reply
        };
        match reply {
            Reply::Bytes(bytes) => stream.write_all(&bytes)?,
            Reply::Cut(bytes) => return stream.write_all(&bytes),
            Reply::Hang => {}
        }
    }
}

/// One connection.
pub(crate) struct Client(BufReader<TcpStream>);

impl Client {
    pub(crate) fn connect(address: SocketAddr) -> io::Result<Client> {
        let stream = TcpStream::connect(address)?;
        stream.set_read_timeout(Some(super::PATIENCE))?;
        Ok(Client(BufReader::new(stream)))
    }

    /// Sends a request such as `POST /orders`.
    pub(crate) fn send(
        &mut self,
        request: &str,
        headers: &[&str],
        body: &str,
    ) -> io::Result<Message> {
        self.write(&encode(
            &format!("{request} HTTP/1.1\r\nHost: localhost"),
            headers,
            body.as_bytes(),
        ))?;
        self.answer()
    }

    pub(crate) fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.0.get_mut().write_all(bytes)
    }

    pub(crate) fn answer(&mut self) -> io::Result<Message> {
        Message::read(&mut self.0)
    }

    /// Waits until the server closes the connection.
    pub(crate) fn wait_for_close(&mut self) -> io::Result<()> {
        self.0.read_to_end(&mut Vec::new()).map(drop)
    }
}
