//! Parsed expressions.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use crate::ast::Expr;
use crate::compile::Compiler;
use crate::error::{Error, ErrorKind, Result};
use crate::parse::{Parsed, text_of};
use crate::print::Piece;
use crate::source::SourceText;
use crate::{Allowance, Bindings, Environment, Parser, Program, Value};

/// A parsed expression. It displays in canonical form, and `==` ignores layout.
///
/// ```
/// use cdl_expr::{Expression, Value};
///
/// let data = Value::from_json(r#"{"price": 4, "tags": ["sale"]}"#)?;
/// let price = Expression::parse("price // 2 if 'sale' in tags else price")?;
/// assert_eq!(price.evaluate(&data)?, Value::from(2));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
pub struct Expression {
    ast: Arc<Expr>,
    source: Arc<SourceText>,
    parser: Parser,
}

impl Expression {
    /// Parses by the exact grammar. [`Parser`] has the options.
    pub fn parse(text: &str) -> Result<Self> {
        Parser::new().expression(text)
    }

    /// The syntax tree.
    pub fn ast(&self) -> &Expr {
        &self.ast
    }

    /// Makes an expression of a tree that was built in code. It refuses what the parser would, and
    /// a node that no text stands for. Spans, also those of errors, point into the printed tree.
    ///
    /// ```
    /// use cdl_expr::Expression;
    /// use cdl_expr::ast::{ExprKind, Literal};
    ///
    /// let both = ExprKind::And(vec!["paid or free".parse()?, "total > 0".parse()?]);
    /// assert_eq!(Expression::from_ast(&both.into())?.to_string(), "(paid or free) and total > 0");
    ///
    /// let error = Expression::from_ast(&ExprKind::Literal(Literal::Int(-1)).into()).unwrap_err();
    /// assert_eq!(error.message(), "a literal cannot be negative");
    /// # Ok::<(), cdl_expr::Error>(())
    /// ```
    pub fn from_ast(ast: &Expr) -> Result<Self> {
        Parser::new().expression_from_ast(ast)
    }

    /// A copy with its tree changed, checked as by [`from_ast`](Self::from_ast) in its own dialect.
    pub fn edited(&self, edit: impl FnOnce(&mut Expr)) -> Result<Self> {
        let mut ast = self.ast().clone();
        edit(&mut ast);
        self.parser.expression_from_ast(&ast)
    }

    /// Compiles with the default [`Environment`], to run many times.
    pub fn compile(&self) -> Result<Program> {
        Environment::new().compile(self)
    }

    /// Compiles with the default [`Environment`], and evaluates once.
    pub fn evaluate<'a>(&self, bindings: impl Into<Bindings<'a>>) -> Result<Value> {
        self.compile()?.evaluate(bindings)
    }
}

impl Parser {
    /// Parses an expression.
    pub fn expression(self, text: &str) -> Result<Expression> {
        let Parsed { tree, source } = self.parse_expression(text)?;
        Ok(Expression {
            ast: tree,
            source,
            parser: self,
        })
    }

    /// [`Expression::from_ast`], with these options.
    pub fn expression_from_ast(self, ast: &Expr) -> Result<Expression> {
        self.expression(&text_of(
            Piece::Expr(&ast.kind),
            ErrorKind::ExpressionSyntax,
        )?)
    }
}

impl Environment {
    /// Compiles an expression. Filter names, argument counts and literal arguments are checked.
    pub fn compile(&self, expression: &Expression) -> Result<Program> {
        Compiler::run(self, &expression.source, None, |compiler| {
            compiler.expression(&expression.ast)
        })
        .map(Program)
    }

    /// Compiles as [`compile`](Self::compile) does, and draws the work from `allowance`.
    pub fn compile_within(
        &self,
        expression: &Expression,
        allowance: &Allowance,
    ) -> Result<Program> {
        Compiler::run(self, &expression.source, Some(allowance), |compiler| {
            compiler.expression(&expression.ast)
        })
        .map(Program)
    }
}

impl FromStr for Expression {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::parse(text)
    }
}

impl PartialEq for Expression {
    fn eq(&self, other: &Self) -> bool {
        self.ast == other.ast
    }
}

impl fmt::Display for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.ast.fmt(f)
    }
}
