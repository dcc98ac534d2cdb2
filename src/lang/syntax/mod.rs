//! MiniZinc text to a syntax tree. Operators become calls, so that one lookup types them all.

mod expression;
mod item;
mod lexer;
mod parser;
mod tree;

pub use item::plain;
pub use lexer::spelling;
pub use parser::{parse_expression, parse_items};
pub use tree::{
    Decl, Expr, Form, FunctionDecl, Generator, Item, LetItem, Sort, Span, TypeInst, with_stack,
};
