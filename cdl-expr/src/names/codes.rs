//! Error codes, and the patterns that match them.

use std::fmt;
use std::str::FromStr;

use nom::bytes::complete::take_while;
use nom::character::complete::satisfy;

use super::{NAME_FORM, checked_text};
use crate::error::{Error, Result};
use crate::parse::Cursor;

impl Cursor<'_> {
    /// Reads a letter or digit, and then more of them or of `punctuation`.
    fn code(&mut self, punctuation: &str) -> Result<()> {
        let later = take_while(|c: char| c.is_ascii_alphanumeric() || punctuation.contains(c));
        self.take_text((satisfy(|c| c.is_ascii_alphanumeric()), later))
            .map(drop)
            .ok_or_else(|| self.expected("a letter or a digit"))
    }

    fn code_prefix(&mut self) -> Result<()> {
        loop {
            self.code("_-")?;
            self.symbol(".")?;
            if self.eat("*") {
                return Ok(());
            }
        }
    }

    fn status_class(&mut self) -> Result<()> {
        self.take(satisfy(|c| c.is_ascii_digit()))
            .ok_or_else(|| self.expected("a digit"))?;
        self.symbol("xx")
    }

    /// Reads two or more lower-case names with dots between them.
    fn dotted_names(&mut self) -> Result<()> {
        self.lower_name()?;
        self.symbol(".")?;
        loop {
            self.lower_name()?;
            if !self.eat(".") {
                return Ok(());
            }
        }
    }
}

checked_text! {
    /// A code that a connector reports, such as `429` or `Auth.token-expired`.
    ///
    /// ```
    /// assert!("Auth.token-expired".parse::<cdl_expr::ConnectorCode>().is_ok());
    /// assert!("-1".parse::<cdl_expr::ConnectorCode>().is_err());
    /// ```
    ConnectorCode,
    "a code is ASCII letters, digits, `_`, `.` and `-`, and starts with a letter or a digit",
    |cursor| cursor.code("_.-")
}

checked_text! {
    /// A pattern such as `auth.*`, for the codes that begin with `auth.`. See [`CodePattern`].
    ConnectorCodePrefix, "a pattern is a dotted prefix such as `auth.*`, or a class of statuses such as `5xx`", |cursor| cursor.code_prefix()
}

checked_text! {
    /// A pattern such as `5xx`, for the three-digit codes that begin with 5. See [`CodePattern`].
    HttpStatusPattern, "a class of statuses is one digit and `xx`, such as `5xx`", |cursor| cursor.status_class()
}

checked_text! {
    /// A vendor's authentication scheme, such as `acme.signed_v2`.
    ///
    /// ```
    /// assert!("acme.signed_v2".parse::<cdl_expr::VendorAuthScheme>().is_ok());
    /// assert!("bearer".parse::<cdl_expr::VendorAuthScheme>().is_err());
    /// ```
    VendorAuthScheme, "a scheme is lower-case names with dots between them, such as `acme.signed`", |cursor| cursor.dotted_names()
}

checked_text! {
    /// A failure code that an author chooses, such as `OutOfStock`. Having no dot, it is never a
    /// [`StandardErrorCode`].
    ///
    /// ```
    /// assert!("OutOfStock".parse::<cdl_expr::FailureCode>().is_ok());
    /// assert!("flow.limit".parse::<cdl_expr::FailureCode>().is_err());
    /// ```
    FailureCode, NAME_FORM, |cursor| cursor.any_name().map(drop)
}

checked_text! {
    /// A standard error code, such as `syntax.expression`.
    ///
    /// ```
    /// assert!("flow.limit".parse::<cdl_expr::StandardErrorCode>().is_ok());
    /// assert!("Flow.Limit".parse::<cdl_expr::StandardErrorCode>().is_err());
    /// ```
    StandardErrorCode, "a code is lower-case names with dots between them, such as `flow.limit`", |cursor| cursor.dotted_names()
}

impl ConnectorCodePrefix {
    /// Whether `code` begins with the text before the `*`, its dot included.
    pub fn matches(&self, code: &ConnectorCode) -> bool {
        code.0.starts_with(self.0.trim_end_matches('*'))
    }
}

impl HttpStatusPattern {
    /// Whether `code` is exactly three digits, and begins with the pattern's.
    pub fn matches(&self, code: &ConnectorCode) -> bool {
        code.0.len() == 3
            && code.0.bytes().all(|byte| byte.is_ascii_digit())
            && code.0[..1] == self.0[..1]
    }
}

/// Either kind of pattern for connector codes.
///
/// ```
/// use cdl_expr::CodePattern;
///
/// let server_fault: CodePattern = "5xx".parse()?;
/// assert!(server_fault.matches(&"503".parse()?));
///
/// let auth: CodePattern = "auth.*".parse()?;
/// assert!(auth.matches(&"auth.expired".parse()?));
/// assert!(!auth.matches(&"author".parse()?));
/// # Ok::<(), cdl_expr::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum CodePattern {
    /// `auth.*`
    Prefix(ConnectorCodePrefix),
    /// `5xx`
    HttpStatus(HttpStatusPattern),
}

impl CodePattern {
    /// Whether the pattern covers `code`.
    pub fn matches(&self, code: &ConnectorCode) -> bool {
        match self {
            Self::Prefix(pattern) => pattern.matches(code),
            Self::HttpStatus(pattern) => pattern.matches(code),
        }
    }
}

impl FromStr for CodePattern {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        text.parse()
            .map(Self::HttpStatus)
            .or_else(|_| text.parse().map(Self::Prefix))
    }
}

impl fmt::Display for CodePattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Prefix(pattern) => pattern.fmt(f),
            Self::HttpStatus(pattern) => pattern.fmt(f),
        }
    }
}
