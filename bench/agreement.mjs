// A time counts only if the result is right. Each function gives the fault, or undefined.

/** float32 sums of 512 products, added in another order, differ by up to about 1e-5. */
const TOLERANCE = { rtol: 1e-3, atol: 1e-4 };
const STANDARD_ERRORS = 6;

function lengthFault(ours, theirs) {
  if (ours.length !== theirs.length) return `${ours.length} elements against ${theirs.length}`;
}

export function valueFault(ours, theirs) {
  const agrees = (value, i) =>
    Math.abs(value - theirs[i]) <= TOLERANCE.atol + TOLERANCE.rtol * Math.abs(theirs[i]);
  const at = ours.findIndex((value, i) => !agrees(value, i));
  return at < 0 ? lengthFault(ours, theirs) : `element ${at} is ${ours[at]} against ${theirs[at]}`;
}

/** The engines draw from different streams, so their first four moments are compared. */
export function distributionFault(ours, theirs) {
  const moment = (values, power) =>
    values.reduce((sum, value) => sum + value ** power, 0) / values.length;
  for (const power of [1, 2, 3, 4]) {
    const [got, expected] = [moment(ours, power), moment(theirs, power)];
    const variance = moment(theirs, 2 * power) - expected ** 2;
    const standardError = Math.sqrt((2 * variance) / theirs.length);
    if (!(Math.abs(got - expected) <= STANDARD_ERRORS * standardError)) {
      return `moment ${power} is ${got} against ${expected}`;
    }
  }
  return lengthFault(ours, theirs);
}
