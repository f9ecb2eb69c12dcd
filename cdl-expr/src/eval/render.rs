//! Blocks to text.

use super::{Escape, Evaluator, Local, Scope};
use crate::error::Result;
use crate::kinds::Kinds;
use crate::limits::{Budget, SLOT};
use crate::program::{Block, Node, Statement};
use crate::value::append;
use crate::{Text, Value, type_errors};

struct Output {
    text: String,
    escape: Escape,
}

impl Evaluator<'_> {
    pub(crate) fn text(
        &mut self,
        block: &Block,
        scope: Scope<'_>,
        escape: Escape,
    ) -> Result<String> {
        let mut output = Output {
            text: String::with_capacity(block.span.range().len()),
            escape,
        };
        self.block(block, scope, &mut output).map(|()| output.text)
    }

    fn block(&mut self, block: &Block, scope: Scope<'_>, output: &mut Output) -> Result<()> {
        self.budget
            .charge(block.cost)
            .map_err(|error| error.at(block.span))?;
        for statement in &block.statements {
            match statement {
                Statement::Text(text) => output.text.push_str(text),
                Statement::Output { value, written } => {
                    self.print(value, written, scope, output)?
                }
                Statement::Each { list, name, body } => {
                    self.each(list, name, body, scope, output)?
                }
                Statement::If {
                    condition,
                    branches,
                } => {
                    let chosen = usize::from(!self.test(condition, scope)?);
                    self.block(&branches[chosen], scope, output)?;
                }
                Statement::Include { source, span, body } => {
                    self.block(body, scope, output)
                        .map_err(|error| error.within(source).included(*span))?;
                }
            }
        }
        Ok(())
    }

    fn each(
        &mut self,
        list: &Node,
        name: &Text,
        body: &Block,
        outer: Scope<'_>,
        output: &mut Output,
    ) -> Result<()> {
        match &*self.value(list, outer)? {
            Value::List(items) => {
                for value in items.iter() {
                    self.block(body, Some(&Local { name, value, outer }), output)?;
                }
                Ok(())
            }
            Value::Null => Ok(()),
            other => Err(type_errors::each(Kinds::of(other)).at(list.span)),
        }
    }

    #[inline]
    fn print(
        &mut self,
        node: &Node,
        written: &str,
        scope: Scope<'_>,
        output: &mut Output,
    ) -> Result<()> {
        let value = self.value(node, scope)?;
        write_scalar(
            &value,
            written,
            output.escape,
            &mut self.budget,
            &mut output.text,
        )
        .map_err(|error| error.at(node.span))
    }
}

/// Appends a value's text. `subject` names the value, should it have none.
#[inline]
pub(crate) fn write_scalar(
    value: &Value,
    subject: &str,
    escape: Escape,
    budget: &mut Budget<'_>,
    out: &mut String,
) -> Result<()> {
    // Only a string can hold a character that needs an escape.
    match value {
        Value::String(text) => {
            let size = escape.size(text);
            budget.charge(size)?;
            if size == text.len() {
                out.push_str(text)
            } else {
                escape.write(text, out)
            }
        }
        Value::Number(number) => budget
            .charge(SLOT + number.written_len())
            .map(|()| number.write(out))?,
        Value::Bool(truth) => out.push_str(if *truth { "true" } else { "false" }),
        Value::Timestamp(timestamp) => budget.charge(SLOT).map(|()| append(timestamp, out))?,
        Value::Duration(duration) => budget.charge(SLOT).map(|()| append(duration, out))?,
        Value::Null | Value::List(_) | Value::Map(_) => {
            return Err(type_errors::unprintable(
                &format!("{subject} is"),
                Kinds::of(value),
            ));
        }
    }
    Ok(())
}
