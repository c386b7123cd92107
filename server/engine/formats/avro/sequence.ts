/** One function that calls each of these in order, as a record's fields are read and written. */
export function sequence<Given>(steps: Array<(given: Given) => void>): (given: Given) => void {
  return (given) => {
    for (let at = 0; at < steps.length; at++) steps[at](given);
  };
}
