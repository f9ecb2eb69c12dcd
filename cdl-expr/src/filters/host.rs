//! A host's plain Rust functions as filters.

use std::any::{Any, type_name};
use std::ops::Deref;
use std::sync::Arc;

use super::{Call, Definition, Filter, Parameter};
use crate::error::{ErrorKind, HostError, Result};
use crate::kinds::Kinds;
use crate::quote::printable;
use crate::{Duration, Map, Number, Text, Timestamp, Value};

type Function = dyn Fn(Arguments<'_>) -> Result<Value, Failure> + Send + Sync;

/// Why a host's function gave no value.
#[derive(Debug)]
pub enum Failure {
    /// The data does not fit a parameter, so the function was not called.
    NumberTooLarge,
    Host(HostError),
}

pub(super) struct HostFilter {
    pub(super) name: Text,
    pub(super) description: String,
    pub(super) input: Kinds,
    pub(super) parameters: Vec<Parameter>,
    pub(super) output: Kinds,
    function: Box<Function>,
}

impl Filter {
    pub(crate) fn host<S, F: FilterFunction<S>>(
        name: &str,
        description: &str,
        function: F,
    ) -> Self {
        let mut takes = F::TAKES.iter().flatten();
        let input = takes.next().copied().unwrap_or(Kinds::ANY);
        let parameters = takes
            .zip(["first", "second", "third", "fourth"])
            .map(|(&kinds, name)| Parameter {
                // `Option<T>` is the one way to take null but not everything.
                optional: kinds.meets(Kinds::NULL) && kinds != Kinds::ANY,
                ..Parameter::required(name, kinds)
            });
        Self(Definition::Host(Arc::new(HostFilter {
            name: name.into(),
            description: description.into(),
            input,
            parameters: parameters.collect(),
            output: F::GIVES,
            function: Box::new(move |arguments| function.call(arguments)),
        })))
    }
}

impl HostFilter {
    pub(super) fn run(&self, call: &mut Call<'_, '_>) -> Result<Value> {
        // What the function reads is unknown, so it pays for all that it could.
        std::iter::once(call.input)
            .chain(call.arguments)
            .try_for_each(|value| call.budget.charge_value(value, 0))?;
        // It may take far longer than it is charged for.
        call.budget.watch.look()?;
        let arguments = Arguments {
            input: Some(call.input),
            rest: call.arguments.iter(),
            data: call.data,
        };
        let value = (self.function)(arguments).map_err(|failure| {
            let failed = |kind: ErrorKind, reason: &str| {
                kind.error(format!("`{}` failed: {}", self.name, printable(reason)))
            };
            match failure {
                Failure::NumberTooLarge => failed(ErrorKind::Value, "a number is too large"),
                Failure::Host(cause) => {
                    failed(ErrorKind::HostFilter, &cause.to_string()).caused_by_host(cause)
                }
            }
        })?;
        call.budget.charge_value(&value, 0).map(|()| value)
    }
}

/// The values that a host's function has yet to take.
#[derive(Debug)]
pub struct Arguments<'a> {
    input: Option<&'a Value>,
    rest: std::slice::Iter<'a, Value>,
    data: Option<&'a dyn Any>,
}

impl<'a> Arguments<'a> {
    fn next(&mut self) -> Option<&'a Value> {
        self.input.take().or_else(|| self.rest.next())
    }
}

/// A function that can be a filter: one with up to five [`FilterArgument`] parameters that gives
/// a [`FilterOutput`].
///
/// The first parameter is the input, and the others are the arguments. The library checks their
/// number and types, and a check knows the result's type. A null input gives null without a call,
/// unless the first parameter is an `Option` or a `Value`.
///
/// ```
/// use cdl_expr::{Bindings, Environment, Expression};
///
/// fn pad(text: &str, width: i64, fill: Option<&str>) -> Result<String, &'static str> {
///     let width = u8::try_from(width).map_err(|_| "the width must be 0 to 255")?;
///     let missing = usize::from(width).saturating_sub(text.chars().count());
///     Ok(fill.unwrap_or(" ").repeat(missing) + text)
/// }
///
/// let environment = Environment::new().with_filter("text.pad", "Pads on the left.", pad);
/// let program = environment.compile(&Expression::parse("'7' | text.pad(3, '0')")?)?;
/// assert_eq!(program.evaluate(Bindings::default())?.as_str(), Some("007"));
/// # Ok::<(), cdl_expr::Error>(())
/// ```
pub trait FilterFunction<Signature>: Send + Sync + 'static {
    #[doc(hidden)]
    const TAKES: &'static [Option<Kinds>];
    #[doc(hidden)]
    const GIVES: Kinds;
    #[doc(hidden)]
    fn call(&self, arguments: Arguments<'_>) -> Result<Value, Failure>;
}

macro_rules! filter_function {
    ($($argument:ident)+) => {
        impl<F, R: FilterOutput, $($argument: FilterArgument),+> FilterFunction<fn($($argument),+) -> R> for F
        where
            // The first bound infers the types; the second lets them borrow from each call.
            F: Fn($($argument),+) -> R + for<'a> Fn($($argument::Borrowed<'a>),+) -> R + Send + Sync + 'static,
        {
            const TAKES: &'static [Option<Kinds>] = &[$($argument::KINDS),+];
            const GIVES: Kinds = R::KINDS;

            fn call(&self, mut arguments: Arguments<'_>) -> Result<Value, Failure> {
                fn borrowing<R, $($argument),+>(function: impl Fn($($argument),+) -> R) -> impl Fn($($argument),+) -> R {
                    function
                }
                let function = borrowing::<R, $($argument::Borrowed<'_>),+>(self);
                function($($argument::take(&mut arguments)?),+).into_value()
            }
        }
    };
}

filter_function!(A);
filter_function!(A B);
filter_function!(A B C);
filter_function!(A B C D);
filter_function!(A B C D E);

/// A type that a host's filter can take. An `Option` takes null too, and may be left out of a call.
pub trait FilterArgument {
    #[doc(hidden)]
    type Borrowed<'a>;
    /// What it accepts; `None` if it is not written in the expression.
    #[doc(hidden)]
    const KINDS: Option<Kinds>;
    #[doc(hidden)]
    fn take<'a>(arguments: &mut Arguments<'a>) -> Result<Self::Borrowed<'a>, Failure>;
}

macro_rules! filter_arguments {
    ($($plain:ty, $borrowed:ty, $kinds:ident, $convert:expr;)*) => {$(
        impl FilterArgument for $plain {
            type Borrowed<'a> = $borrowed;
            const KINDS: Option<Kinds> = Some(Kinds::$kinds);

            fn take<'a>(arguments: &mut Arguments<'a>) -> Result<$borrowed, Failure> {
                // The type was checked before the call, so only a number's size can be wrong.
                arguments.next().and_then($convert).ok_or(Failure::NumberTooLarge)
            }
        }

        filter_arguments!(@optional $plain, $borrowed, $kinds);
    )*};
    (@optional $plain:ty, $borrowed:ty, ANY) => {};
    (@optional $plain:ty, $borrowed:ty, $kinds:ident) => {
        impl FilterArgument for Option<$plain> {
            type Borrowed<'a> = Option<$borrowed>;
            const KINDS: Option<Kinds> = Some(Kinds::$kinds.or(Kinds::NULL));

            fn take<'a>(arguments: &mut Arguments<'a>) -> Result<Option<$borrowed>, Failure> {
                let input = arguments.next().filter(|value| !value.is_null());
                input.is_some().then(|| <$plain>::take(&mut Arguments { input, rest: [].iter(), data: None })).transpose()
            }
        }
    };
}

filter_arguments! {
    bool, bool, BOOL, Value::as_bool;
    i64, i64, INT, Value::as_i64;
    f64, f64, NUMBER, Value::as_f64;
    &Number, &'a Number, NUMBER, Value::as_number;
    &str, &'a str, STRING, Value::as_str;
    String, String, STRING, |value| value.as_str().map(String::from);
    Timestamp, Timestamp, TIMESTAMP, |value| if let Value::Timestamp(at) = value { Some(*at) } else { None };
    Duration, Duration, DURATION, |value| if let Value::Duration(length) = value { Some(*length) } else { None };
    &[Value], &'a [Value], LIST, Value::as_list;
    &Map, &'a Map, MAP, Value::as_map;
    &Value, &'a Value, ANY, Some;
    Value, Value, ANY, |value| Some(value.clone());
}

/// A parameter of a host's filter that is not written in the expression, but receives what the
/// host gave to [`Bindings::with_data`](crate::Bindings::with_data) for this run.
///
/// ```
/// use std::collections::HashMap;
/// use cdl_expr::{Bindings, Data, Environment, Expression};
///
/// type Owners = HashMap<i64, String>;
///
/// let owner = |id: i64, owners: Data<Owners>| owners.get(&id).cloned();
/// let environment = Environment::new().with_filter("crm.owner", "An account's owner.", owner);
/// let program = environment.compile(&Expression::parse("7 | crm.owner")?)?;
///
/// let owners = Owners::from([(7, "Ada".into())]);
/// assert_eq!(program.evaluate(Bindings::default().with_data(&owners))?.as_str(), Some("Ada"));
/// # Ok::<(), cdl_expr::Error>(())
/// ```
#[derive(Debug)]
pub struct Data<'a, T>(&'a T);

impl<T> Deref for Data<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0
    }
}

impl<T: Any> FilterArgument for Data<'_, T> {
    type Borrowed<'a> = Data<'a, T>;
    const KINDS: Option<Kinds> = None;

    fn take<'a>(arguments: &mut Arguments<'a>) -> Result<Data<'a, T>, Failure> {
        let data = arguments.data.and_then(<dyn Any>::downcast_ref);
        data.map(Data).ok_or_else(|| {
            let message = format!(
                "the host gave this run no data of type {}",
                type_name::<T>()
            );
            Failure::Host(message.into())
        })
    }
}

/// A type that a host's filter can give. `None` is null. An `Err`, which holds a message or any
/// error type, fails the run with [`ErrorKind::HostFilter`].
pub trait FilterOutput {
    #[doc(hidden)]
    const KINDS: Kinds;
    #[doc(hidden)]
    fn into_value(self) -> Result<Value, Failure>;
}

macro_rules! filter_outputs {
    ($($output:ty => $kinds:ident,)*) => {$(
        impl FilterOutput for $output {
            const KINDS: Kinds = Kinds::$kinds;

            fn into_value(self) -> Result<Value, Failure> {
                Ok(self.into())
            }
        }
    )*};
}

filter_outputs! {
    bool => BOOL,
    i32 => INT,
    i64 => INT,
    usize => INT,
    Number => NUMBER,
    &'static str => STRING,
    String => STRING,
    Timestamp => TIMESTAMP,
    Duration => DURATION,
    Vec<Value> => LIST,
    Map => MAP,
    Value => ANY,
}

impl FilterOutput for f64 {
    const KINDS: Kinds = Kinds::FLOAT;

    fn into_value(self) -> Result<Value, Failure> {
        Number::from_f64(self)
            .map(Value::from)
            .ok_or_else(|| Failure::Host("the result is not a finite number".into()))
    }
}

impl<T: FilterOutput> FilterOutput for Option<T> {
    const KINDS: Kinds = T::KINDS.or(Kinds::NULL);

    fn into_value(self) -> Result<Value, Failure> {
        self.map_or(Ok(Value::Null), T::into_value)
    }
}

impl<T: FilterOutput, E: Into<Box<dyn std::error::Error + Send + Sync>>> FilterOutput
    for Result<T, E>
{
    const KINDS: Kinds = T::KINDS;

    fn into_value(self) -> Result<Value, Failure> {
        self.map_err(|error| Failure::Host(error.into()))?
            .into_value()
    }
}
