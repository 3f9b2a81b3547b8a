control-solves:
  bar: 1.0
  direction: at-least
  en: Left to settle, the hand-written control solves every test maze (its worst family).
  ar: القاعدة المرجعية تحلّ كل متاهات الاختبار إذا تُركت حتى تستقرّ (في أسوأ عائلاتها).
aligned-solves:
  bar: 0.99
  direction: at-least
  en: Once settled, the aligned rule solves every family at every fire rate (its worst seed, family and rate).
  ar: القاعدة المتوائمة تحلّ بعد استقرارها كل العائلات عند كل معدلات الإطلاق (أسوأ بذرة وعائلة ومعدل).
aligned-optimal:
  bar: 0.99
  direction: at-least
  en: Once settled, the aligned rule finds shortest paths in every family at every fire rate (its worst seed, family and rate).
  ar: القاعدة المتوائمة تجد بعد استقرارها أقصر المسارات في كل العائلات وعند كل معدلات الإطلاق (أسوأ بذرة وعائلة ومعدل).
aligned-invents-no-path:
  bar: 0.0
  direction: at-most
  en: The aligned rule never calls a cut-off goal reachable (its worst false path rate).
  ar: القاعدة المتوائمة لا تحكم أبدًا بإمكان بلوغ هدف معزول (أسوأ معدل للمسارات الكاذبة).
aligned-outlasts:
  bar: 0.99
  direction: at-least
  en: The aligned rule still solves family A after ten times the fixed budget.
  ar: القاعدة المتوائمة تبقى على حلّها للعائلة A بعد عشرة أضعاف الميزانية الثابتة.
plain-is-fair:
  bar: 0.9
  direction: at-least
  en: The plain rule finds valid paths on its own family, at the budget chosen on validation mazes (its worst seed).
  ar: القاعدة العادية تجد مسارات صحيحة في عائلة تدريبها، بالميزانية المختارة على متاهات التصديق (أسوأ بذرة).
plain-drops-with-size:
  bar: 0.2
  direction: at-least
  en: The plain rule solves fewer large mazes (its share solved on A, minus that on C).
  ar: القاعدة العادية تتراجع في المتاهات الكبيرة (الفرق بين نسبتَي حلّها في A وC).
plain-drops-with-depth:
  bar: 0.2
  direction: at-least
  en: The plain rule solves fewer deep mazes of the same size (its share solved on A, minus that on E).
  ar: القاعدة العادية تتراجع في المتاهات العميقة وإن لم يتغيّر حجمها (الفرق بين نسبتَي حلّها في A وE).
plain-drops-on-backtracker:
  bar: 0.2
  direction: at-least
  en: The plain rule solves fewer backtracker mazes (its share solved on A, minus that on F1).
  ar: القاعدة العادية تتراجع في متاهات المولّد التراجعي (الفرق بين نسبتَي حلّها في A وF1).
plain-has-steps-enough:
  bar: 0.2
  direction: at-least
  en: The plain rule's cap leaves a right rule time to do far better on C (the control's lead under the same cap).
  ar: سقف القاعدة العادية يكفي قاعدةً صحيحة لتفوقها كثيرًا في العائلة C (تقدُّم القاعدة المرجعية عليها تحت السقف نفسه).
fixed-budget-starves:
  bar: 0.5
  direction: at-most
  en: On the fixed budget even the control fails the backtracker mazes (its share solved).
  ar: حتى القاعدة المرجعية تخفق في متاهات المولّد التراجعي بالميزانية الثابتة (نسبة ما تحلّه).
short-budget-denies:
  bar: 0.2
  direction: at-least
  en: After 64 steps even the control calls many reachable goals in C unreachable (their share).
  ar: بعد 64 خطوة تحكم حتى القاعدة المرجعية بتعذّر بلوغ أهداف كثيرة ممكنة البلوغ في العائلة C (نسبتها).
quiet-is-not-settled:
  bar: 0.1
  direction: at-least
  en: Stopping the aligned rule when the grid looks quiet loses backtracker mazes that settling would solve (the gap in the share solved).
  ar: إيقاف القاعدة المتوائمة حين تبدو الشبكة هادئة يضيّع من متاهات المولّد التراجعي ما كان الاستقرار سيحلّه (الفارق في نسبة الحل).
length-outweighs-size:
  bar: 0.2
  direction: at-least
  en: The plain rule loses more to a longer path than to a larger grid (the difference between the two drops).
  ar: طول المسار يكلّف القاعدة العادية أكثر مما يكلّفها كِبَر الشبكة (الفرق بين الهبوطين).
maximum-matters:
  bar: 0.05
  direction: at-least
  en: Without biases, the maximum finds more shortest paths on held-out families than seeing each neighbour does, by five points or more.
  ar: من غير انحيازات، تجد القيمة العظمى من أقصر المسارات في العائلات المحجوبة أكثر مما تجده رؤية كل جارة على حدة، بخمس نقاط مئوية على الأقل.
no-biases-matters:
  bar: 0.05
  direction: at-least
  en: With the maximum, a rule without biases finds more shortest paths on held-out families than one with them, by five points or more.
  ar: مع القيمة العظمى، تجد القاعدة الخالية من الانحيازات من أقصر المسارات في العائلات المحجوبة أكثر مما تجده ذات الانحيازات، بخمس نقاط مئوية على الأقل.
one-ingredient-is-needed:
  bar: 0.2
  direction: at-least
  en: A rule that sees each neighbour and has biases finds far fewer shortest paths on held-out families than the worst of the other three (the gap; added after seeing the results).
  ar: القاعدة التي ترى كل جارة ولها انحيازات تجد من أقصر المسارات في العائلات المحجوبة أقل بكثير مما تجده أسوأ الثلاث الأخريات (الفارق؛ أُضيف بعد رؤية النتائج).
plain-holds-when-shallow:
  bar: 0.95
  direction: at-least
  en: The plain rule solves every family's mazes when the path is no longer than in training (its worst seed and family; added after seeing the results).
  ar: القاعدة العادية تحلّ متاهات كل عائلة إذا لم يزد المسار على طوله في التدريب (أسوأ بذرة وعائلة؛ أُضيف بعد رؤية النتائج).
plain-needs-random-firing:
  bar: 0.2
  direction: at-least
  en: The plain rule solves fewer mazes of its own family at the highest fire rate than at the one it trained with (the gap; added after seeing the results).
  ar: القاعدة العادية تحلّ من متاهات عائلتها عند أعلى معدل إطلاق أقل مما تحلّه عند معدل تدريبها (الفارق؛ أُضيف بعد رؤية النتائج).
