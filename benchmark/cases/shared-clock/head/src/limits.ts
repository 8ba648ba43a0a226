import { Limiter } from "./limiter";

export const exportLimiter = new Limiter(5, 60_000);
export const searchLimiter = new Limiter(10, 250);
