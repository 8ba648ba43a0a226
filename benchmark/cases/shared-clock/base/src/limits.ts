import { Limiter } from "./limiter";

export const exportLimiter = new Limiter(5, 60);
export const searchLimiter = new Limiter(40, 1);
