//! Items, declarations and types.

use super::lexer::Token;
use super::parser::Parser;
use super::tree::{Decl, Form, FunctionDecl, Item, LetItem, Sort, Span, TypeInst};
use crate::error::Result;
use crate::ir::Sense;

pub fn plain(at: Span, cell: Sort) -> TypeInst {
    TypeInst {
        at,
        is_var: false,
        is_optional: false,
        is_set: false,
        is_list: false,
        dims: Vec::new(),
        cell,
    }
}

impl Parser<'_> {
    pub fn item(&mut self) -> Result<Item> {
        let at = self.here();
        if let (Token::Name(_), Token::Symbol("=")) = (self.peek(), self.ahead(1)) {
            let name = self.name()?;
            self.advance();
            return Ok(Item::Assign(at, name, self.expression()?));
        }
        if self.eat("include") {
            let file = self
                .text()
                .ok_or_else(|| self.expected("a file name in quotes"))?;
            Ok(Item::Include(at, file))
        } else if self.eat("constraint") {
            let name = self.constraint_name()?;
            Ok(Item::Constraint(at, name, self.expression()?))
        } else if self.eat("solve") {
            self.solve(at)
        } else if self.eat("output") {
            self.constraint_name()?;
            self.expression()?;
            Ok(Item::Ignored(at, None))
        } else if self.eat("enum") {
            let (mut declaration, _) = self.named(plain(at, Sort::Int))?;
            declaration.written.is_set = true;
            declaration.is_enum = true;
            Ok(Item::Declare(declaration, Vec::new()))
        } else if self.eat("annotation") {
            self.function(plain(at, Sort::Annotation))
        } else if self.symbol() == "predicate" || self.symbol() == "test" {
            let is_var = self.symbol() == "predicate";
            self.advance();
            self.function(TypeInst {
                is_var,
                ..plain(at, Sort::Bool)
            })
        } else if self.symbol() == "type" {
            Err(self.unsupported("type synonyms"))
        } else {
            let is_function = self.eat("function");
            let written = self.type_inst()?;
            self.expect(":")?;
            if is_function || *self.ahead(1) == Token::Symbol("(") {
                return self.function(written);
            }
            self.mentions = Some(Vec::new());
            let (declaration, annotations) = self.named(written)?;
            let mentions = self.mentions.take().unwrap_or_default();
            let is_ignored = matches!(declaration.written.cell, Sort::Annotation)
                || annotations.iter().any(|name| name == "output_only");
            Ok(if is_ignored {
                Item::Ignored(at, Some(declaration.name))
            } else {
                Item::Declare(declaration, mentions)
            })
        }
    }

    fn text(&mut self) -> Option<String> {
        let Token::Text(text) = self.peek().clone() else {
            return None;
        };
        self.advance();
        Some(text)
    }

    fn constraint_name(&mut self) -> Result<Option<String>> {
        let mut name = None;
        while self.eat("::") {
            if let Form::Text(text) = self.atom()?.form {
                name = Some(text);
            }
        }
        Ok(name)
    }

    /// Skips annotations, and gives those that are bare names.
    pub fn annotations(&mut self) -> Result<Vec<String>> {
        let mentions = self.mentions.take();
        let mut names = Vec::new();
        while self.eat("::") {
            if !self.eat("output")
                && let Form::Name(name) = self.nested(Self::indexed)?.form
            {
                names.push(name);
            }
        }
        self.mentions = mentions;
        Ok(names)
    }

    fn solve(&mut self, at: Span) -> Result<Item> {
        self.annotations()?;
        let sense = if self.eat("minimize") {
            Sense::Minimize
        } else if self.eat("maximize") {
            Sense::Maximize
        } else if self.eat("satisfy") {
            return Ok(Item::Solve(at, None));
        } else {
            return Err(self.expected("`satisfy`, `minimize` or `maximize`"));
        };
        Ok(Item::Solve(at, Some((sense, self.expression()?))))
    }

    /// The rest of a declaration from its name on, and its annotations.
    fn named(&mut self, written: TypeInst) -> Result<(Decl, Vec<String>)> {
        let (at, name) = (self.here(), self.name()?);
        let annotations = self.annotations()?;
        let value = self.eat("=").then(|| self.expression()).transpose()?;
        let declaration = Decl {
            at,
            name,
            written,
            is_enum: false,
            value,
        };
        Ok((declaration, annotations))
    }

    fn function(&mut self, result: TypeInst) -> Result<Item> {
        let (at, name) = (self.here(), self.name()?);
        let parameters = self.eat("(").then(|| self.list(")", Self::parameter));
        let parameters = parameters.transpose()?.unwrap_or_default();
        let annotations = self.annotations()?;
        self.mentions = Some(Vec::new());
        let body = self.eat("=").then(|| self.expression()).transpose()?;
        let mut mentions = self.mentions.take().unwrap_or_default();
        mentions.retain(|name| name == "_" || parameters.iter().all(|p| p.name != *name));
        if matches!(result.cell, Sort::Annotation) {
            return Ok(Item::Ignored(at, Some(name)));
        }
        Ok(Item::Function(FunctionDecl {
            at,
            name,
            parameters,
            result,
            annotations,
            body,
            mentions,
        }))
    }

    fn parameter(&mut self) -> Result<Decl> {
        let written = self.type_inst()?;
        let at = written.at;
        let name = if self.eat(":") && !self.eat("_") {
            self.name()?
        } else {
            "_".to_owned()
        };
        self.annotations()?;
        Ok(Decl {
            at,
            name,
            written,
            is_enum: false,
            value: None,
        })
    }

    pub fn let_item(&mut self) -> Result<LetItem> {
        if self.eat("constraint") {
            self.constraint_name()?;
            return Ok(LetItem::Constrain(self.expression()?));
        }
        let written = self.type_inst()?;
        self.expect(":")?;
        let (declaration, _) = self.named(written)?;
        if declaration.value.is_none() {
            self.mention("_");
        }
        Ok(LetItem::Declare(declaration))
    }

    fn type_inst(&mut self) -> Result<TypeInst> {
        let at = self.here();
        let (mut dims, is_list) = (Vec::new(), self.symbol() == "list");
        if self.eat("array") {
            self.expect("[")?;
            dims = self.list("]", Self::sort)?;
            if dims.is_empty() {
                return Err(self.error(at, "an array needs an index set"));
            }
            self.expect("of")?;
        } else if self.eat("list") {
            self.expect("of")?;
            dims.push(Sort::Int);
        }
        if self.symbol() == "array" {
            return Err(self.unsupported("arrays of arrays"));
        }
        let is_var = !self.eat("par") && self.eat("var");
        if self.symbol() == "opt" && !at.is_in_library() {
            return Err(self.unsupported("option types (`opt`)"));
        }
        let is_optional = self.eat("opt");
        let is_set = self.eat("set");
        if is_set {
            self.expect("of")?;
        }
        let cell = self.sort()?;
        Ok(TypeInst {
            at,
            is_var,
            is_optional,
            is_set,
            is_list,
            dims,
            cell,
        })
    }

    fn sort(&mut self) -> Result<Sort> {
        let sort = match self.peek() {
            Token::Symbol("bool") => Sort::Bool,
            Token::Symbol("int") => Sort::Int,
            Token::Symbol("float") => Sort::Float,
            Token::Symbol("string") => Sort::Text,
            Token::Symbol("ann") => Sort::Annotation,
            Token::Symbol("any") if !matches!(self.ahead(1), Token::Generic(_)) => Sort::Inferred,
            Token::Symbol("any") => return Err(self.unsupported("generic types such as `any $T`")),
            Token::Symbol("_") => Sort::Generic("$$_".to_owned()),
            Token::Generic(name) => Sort::Generic((*name).to_owned()),
            _ => return Ok(Sort::Within(self.expression()?)),
        };
        self.advance();
        Ok(sort)
    }
}
