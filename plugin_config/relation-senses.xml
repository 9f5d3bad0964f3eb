<View>
  <View style="font-size: 1.1em; line-height: 1.6">
    <View style="opacity: 0.6"><Text name="context_before" value="$context_before"/></View>
    <View style="border-left: 4px solid #4C7FE0; padding-left: 12px; margin: 8px 0"><Text name="text" value="$text"/></View>
    <View style="border-left: 4px solid #E5674B; padding-left: 12px; margin: 8px 0"><Text name="text2" value="$text2"/></View>
    <View style="opacity: 0.6"><Text name="context_after" value="$context_after"/></View>
  </View>
  <Header value="How does the second marked sentence (arg2) relate to the first (arg1)?" size="5"/>
  <Choices name="sense" toName="text2" choice="single" showInline="true" required="true">
    <Choice value="synchronous" hint="at the same time"/>
    <Choice value="precedence" hint="then"/>
    <Choice value="succession" hint="before that"/>
    <Choice value="reason" hint="because"/>
    <Choice value="result" hint="as a result"/>
    <Choice value="arg1-as-goal" hint="for that purpose"/>
    <Choice value="arg2-as-goal" hint="so that"/>
    <Choice value="arg1-as-cond" hint="in that case"/>
    <Choice value="arg1-as-negcond" hint="if not"/>
    <Choice value="arg2-as-cond" hint="if"/>
    <Choice value="arg2-as-negcond" hint="unless"/>
    <Choice value="arg1-as-denier" hint="even though"/>
    <Choice value="arg2-as-denier" hint="nevertheless"/>
    <Choice value="contrast" hint="in contrast"/>
    <Choice value="similarity" hint="similarly"/>
    <Choice value="equivalence" hint="in other words"/>
    <Choice value="arg1-as-instance" hint="this illustrates that"/>
    <Choice value="arg2-as-instance" hint="for example"/>
    <Choice value="arg1-as-detail" hint="in short"/>
    <Choice value="arg2-as-detail" hint="more specifically"/>
    <Choice value="conjunction" hint="in addition"/>
    <Choice value="disjunction" hint="alternatively"/>
    <Choice value="arg1-as-excpt" hint="other than that"/>
    <Choice value="arg2-as-excpt" hint="except that"/>
    <Choice value="arg1-as-manner" hint="in this way"/>
    <Choice value="arg2-as-manner" hint="as if"/>
    <Choice value="arg1-as-subst" hint="rather than"/>
    <Choice value="arg2-as-subst" hint="instead"/>
    <Choice value="norel" hint="(no link)"/>
  </Choices>
</View>
