package shop;

import java.math.BigDecimal;
import java.time.Instant;
import java.util.List;

record Order(Instant placed, List<Item> items, BigDecimal total) {}
