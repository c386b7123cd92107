/** A field that holds what cannot be used, such as half a JSON object, keeps its form from being sent. */
import { createContext, useCallback, useContext, useEffect, useState } from 'react';

/** Registers one invalid field, and returns the function that clears it. */
export const CountFault = createContext(() => () => {});

/** For the form, which provides `countFault` to its fields. */
export function useFaults() {
  const [faults, setFaults] = useState(0);
  const countFault = useCallback(() => {
    setFaults((count) => count + 1);
    return () => setFaults((count) => count - 1);
  }, []);
  return { faulty: faults > 0, countFault };
}

/** For a field. */
export function useFault(faulty: boolean) {
  const countFault = useContext(CountFault);
  useEffect(() => (faulty ? countFault() : undefined), [faulty, countFault]);
}
