//! Damaged models, rules and data files end in a result or a message, never in a panic.

use itertools::Itertools;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::random::{INPUTS, VARIABLES, domains, features, grow, instance};
use super::{bound, parse};
use crate::budget::Budget;
use crate::error::Result;
use crate::lang::Binding;
use crate::source::Source;

const SPLINTERS: &str = r#"0 -1 9223372036854775807 -9223372036854775807 4611686018427387904 1.5 1e308 infinity _ [] {} [||] "\( "a" é '
    $$E .. :: var any set array[int] of true Red E x a s t w p grid ; , | ( ) [ ] where else 1..0 ^ ++ bool"#;

fn mutate(text: &str, rng: &mut ChaCha8Rng) -> String {
    let words = text.chars().chunk_by(|c| c.is_alphanumeric() || *c == '_');
    let split = |(is_word, chars): (bool, Vec<char>)| {
        if is_word {
            vec![chars.into_iter().collect()]
        } else {
            chars.into_iter().map(String::from).collect()
        }
    };
    let mut tokens: Vec<String> = words
        .into_iter()
        .flat_map(|(is_word, chars)| split((is_word, chars.collect())))
        .collect();
    let splinters = SPLINTERS.split_whitespace().collect_vec();
    // Changing a word rather than punctuation most often leaves a text that still parses.
    let word_places = tokens
        .iter()
        .positions(|token| token.starts_with(char::is_alphanumeric))
        .collect_vec();
    let (word, anywhere) = (
        *word_places.choose(rng).unwrap(),
        rng.random_range(0..tokens.len()),
    );
    match rng.random_range(0..8) {
        0 => tokens[anywhere].clear(),
        1 => tokens.swap(word, anywhere),
        2 => tokens.truncate(anywhere),
        3 => tokens[word] = tokens[*word_places.choose(rng).unwrap()].clone(),
        _ => tokens[word] = (*splinters.choose(rng).unwrap()).to_owned(),
    }
    tokens.concat()
}

#[test]
fn no_damaged_text_causes_a_panic() {
    let mut rng = ChaCha8Rng::seed_from_u64(3);
    let (features, domains) = (features(), domains());
    let host = parse(&format!("{INPUTS} var bool: y;")).unwrap();
    let data = "n = 2; E = {A, B}; g = array2d(1..n, E, [1, -2, 3, 4]); h = [| 1, 2 | 3, 4 |]; s = [{1}, 2..n * 2];";
    let mut accepted = 0;
    for _ in 0..4000 {
        let feature = grow(features.choose(&mut rng).unwrap(), 1, &mut rng);
        let items = mutate(
            &format!("{VARIABLES} var bool: rule_y = {feature};"),
            &mut rng,
        );
        let instance = instance(&mut rng);
        let open = instance.iter().zip(&domains);
        let symbolic = open
            .map(|(field, domain)| Binding::Symbolic {
                dims: &field.dims,
                universe: field.universe,
                domain,
            })
            .collect_vec();
        let run = || -> Result<()> {
            let model = parse(&format!("{INPUTS}{items}"))?;
            let rule = host.parse_rule(Source::new("r.mzn", items.clone()))?;
            for inputs in [symbolic, bound(&instance)] {
                host.lower_rule(&rule, &[], &inputs, Budget::UNLIMITED)
                    .and(model.lower(&inputs, Budget::UNLIMITED))?;
            }
            Ok(())
        };
        match std::panic::catch_unwind(std::panic::AssertUnwindSafe(run)).expect(&items) {
            Ok(()) => accepted += 1,
            Err(error) => assert!(
                ["m.mzn:", "r.mzn:", "the rule"]
                    .iter()
                    .any(|place| error.to_string().starts_with(place)),
                "{error}\n{items}"
            ),
        }
        for error in [
            parse(&mutate(INPUTS, &mut rng)).err(),
            super::read_data(
                &host,
                &Source::new("m.mzn", mutate(data, &mut rng)),
                &instance,
            )
            .err(),
        ] {
            assert!(error.is_none_or(|error| error.to_string().starts_with("m.mzn:")));
        }
    }
    assert!(accepted > 200, "{accepted}");
}
