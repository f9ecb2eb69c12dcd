//! What PostgreSQL's errors mean for a state.

use std::fmt::Display;

use cdl_net::postgres::describe;
use tokio_postgres::error::SqlState;

use crate::{Error, ErrorKind};

/// What went wrong on a connection. No type of the client's is part of our API.
#[derive(Debug)]
pub(super) enum Failure {
    Client(tokio_postgres::Error),
    Own(Error),
}

impl Failure {
    pub(super) fn unavailable(cause: impl Display) -> Self {
        Failure::Own(unavailable(cause))
    }

    pub(super) fn unanswered() -> Self {
        Failure::unavailable("it does not answer")
    }

    /// Whether a key that a transaction adds is some other item's.
    pub(super) fn is_repeated_key(&self) -> bool {
        let Failure::Client(error) = self else {
            return false;
        };
        (error.as_db_error()).is_some_and(|it| it.constraint() == Some("items_one_for_each_key"))
    }
}

fn unavailable(cause: impl Display) -> Error {
    Error::new(
        ErrorKind::Storage,
        format!("cannot use the database: {cause}"),
        "check the server, the way to it and the login, then run again; nothing is lost",
    )
}

pub(super) fn damaged(what: impl Display) -> Failure {
    Failure::Own(Error::new(
        ErrorKind::Damaged,
        format!("the state is damaged: {what}"),
        "only CDL may change the tables of the schema `cdl`; restore the database from a backup, or \
         drop the capture and start from a new baseline",
    ))
}

pub(super) fn lease_lost() -> Failure {
    Failure::Own(Error::new(
        ErrorKind::LeaseLost,
        "this run no longer has the state",
        "another took it over while this one could not reach the database; nothing is lost",
    ))
}

impl From<tokio_postgres::Error> for Failure {
    fn from(error: tokio_postgres::Error) -> Self {
        match error.code() {
            Some(&SqlState::DATA_CORRUPTED | &SqlState::INDEX_CORRUPTED) => {
                damaged(describe(&error))
            }
            _ => Failure::Client(error),
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Failure::Own(error)
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Client(error) if error.code() == Some(&SqlState::UNIQUE_VIOLATION) => {
                damaged(describe(&error)).into()
            }
            Failure::Client(error) => unavailable(describe(&error)),
            Failure::Own(error) => error,
        }
    }
}
