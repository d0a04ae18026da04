//! Decimal numbers, compared and counted exactly.

use std::cmp::Ordering;

/// Counters keep this many decimal places.
const PLACES: u32 = 12;
/// One, in a counter's units.
pub(crate) const UNIT: i128 = 10i128.pow(PLACES);
/// The largest amount or maximum, 10^24, which leaves room for sums.
pub(crate) const MAX_UNITS: i128 = 10i128.pow(36);

/// `0.DIGITS × 10^exponent`, with no zero at either end of the digits.
#[derive(Clone, Debug)]
pub(crate) struct Number {
    sign: i8,
    digits: Vec<u8>,
    exponent: i64,
    /// What a server that reads 64-bit floats makes of it.
    pub float: f64,
}

impl Number {
    /// Reads a JSON number.
    pub fn parse(text: &str) -> Option<Number> {
        let unsigned = text.strip_prefix('-').unwrap_or(text);
        if !unsigned.starts_with(|c: char| c.is_ascii_digit()) {
            return None;
        }
        let float: f64 = text.parse().ok()?;
        let (mantissa, power) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let far = if power.starts_with('-') { i64::MIN } else { i64::MAX };
        let power = power.parse().unwrap_or(far).clamp(-(1 << 50), 1 << 50);
        let mut digits: Vec<u8> = whole.bytes().chain(fraction.bytes()).skip_while(|digit| *digit == b'0').collect();
        let exponent = digits.len() as i64 - fraction.len() as i64 + power;
        while digits.pop_if(|digit| *digit == b'0').is_some() {}
        Some(match (digits.is_empty(), text.starts_with('-')) {
            (true, _) => Number { sign: 0, digits, exponent: 0, float },
            (false, negative) => Number { sign: if negative { -1 } else { 1 }, digits, exponent, float },
        })
    }

    pub fn compare(&self, other: &Number) -> Ordering {
        let size = (self.exponent, &self.digits).cmp(&(other.exponent, &other.digits));
        self.sign.cmp(&other.sign).then(if self.sign < 0 { size.reverse() } else { size })
    }

    /// In a counter's units, rounded up, and whether that was exact. None if negative or too large.
    pub fn units(&self) -> Option<(i128, bool)> {
        if self.sign < 0 {
            return None;
        }
        let length = usize::try_from(self.exponent + i64::from(PLACES)).unwrap_or(0);
        let mut digits = self.digits.iter().chain(std::iter::repeat(&b'0')).take(length);
        let whole = digits.try_fold(0i128, |sum, digit| sum.checked_mul(10)?.checked_add(i128::from(digit - b'0')))?;
        let exact = self.digits.len() <= length;
        whole.checked_add(i128::from(!exact)).filter(|units| *units <= MAX_UNITS).map(|units| (units, exact))
    }

    /// As Go's `%v` prints a float, which is the "printed form" that PolicyLayer's `eq` compares.
    pub fn printed(&self) -> String {
        let scientific = format!("{:e}", self.float);
        match scientific.split_once('e').and_then(|(mantissa, power)| Some((mantissa, power.parse::<i32>().ok()?))) {
            Some((mantissa, power)) if !(-4..6).contains(&power) => format!("{mantissa}e{power:+03}"),
            _ => self.float.to_string(),
        }
    }
}

/// Units that are not negative, as a decimal number.
pub(crate) fn decimal(units: i128) -> String {
    let text = format!("{}.{:0places$}", units / UNIT, units % UNIT, places = PLACES as usize);
    text.trim_end_matches('0').trim_end_matches('.').to_owned()
}

/// The next of 1, 2, 5, 10, 20 and so on.
pub(crate) fn round_up(least: i128) -> i128 {
    let mut steps = (0..=24).flat_map(|power| [1, 2, 5].map(|digit| digit * 10i128.pow(power)));
    steps.find(|step| *step >= least).unwrap_or(least)
}
